package dev.rekindle.operators.internal;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;

/** The cache updates that wait for one transaction. They run at most once, in order. */
public final class PendingUpdates {
  private final List<CacheUpdate> updates = new ArrayList<>();
  private final Set<String> cacheNames = new HashSet<>();
  private boolean ended;
  private @Nullable Long readingSince;

  /** Notes when a read-only transaction began. Of several, the earliest counts. */
  synchronized void readsOnlySince(long nanos, @Nullable Integer isolation) {
    if (!Objects.equals(isolation, TransactionDefinition.ISOLATION_READ_UNCOMMITTED)
        && (readingSince == null || nanos - readingSince < 0)) {
      readingSince = nanos;
    }
  }

  /**
   * Returns the moment since which all that the transaction reads has been a committed row, or null
   * if there is none. A database may let a read-only transaction write, which an update shows.
   */
  synchronized @Nullable Long committedRowsSince() {
    return updates.isEmpty() ? readingSince : null;
  }

  synchronized boolean holds(String cacheName) {
    return cacheNames.contains(cacheName);
  }

  /** Returns false if it is too late to wait. */
  synchronized boolean add(CacheUpdate update) {
    if (!ended) {
      updates.add(update);
      cacheNames.add(update.cacheName());
    }
    return !ended;
  }

  synchronized int size() {
    return updates.size();
  }

  /**
   * Acts on a rollback to a savepoint that was set when there were this many updates. The later
   * ones become invalidations, which are right even if that rollback fails.
   */
  synchronized void rolledBackTo(int size) {
    updates.subList(size, updates.size()).replaceAll(CacheUpdate::doubted);
  }

  /** Acts on the outcome, a status that both kinds of Spring transaction number alike. */
  public Mono<Void> complete(int status) {
    Function<CacheUpdate, Mono<Void>> step =
        switch (status) {
          case TransactionSynchronization.STATUS_COMMITTED -> CacheUpdate::certain;
          case TransactionSynchronization.STATUS_ROLLED_BACK -> update -> Mono.empty();
          default -> CacheUpdate::inDoubt;
        };
    return Mono.defer(() -> InOrder.run(end().stream().map(step).toList()));
  }

  private synchronized List<CacheUpdate> end() {
    List<CacheUpdate> due = ended ? List.of() : withoutReplacedPuts();
    ended = true;
    return due;
  }

  /** A later write-through would take the transaction's own put for a rival's. */
  private List<CacheUpdate> withoutReplacedPuts() {
    Set<List<Object>> stored = new HashSet<>();
    List<CacheUpdate> kept = new ArrayList<>();
    for (CacheUpdate update : updates.reversed()) {
      Object key = update.storedKey();
      if (key == null || stored.add(List.of(update.cacheName(), key))) {
        kept.add(update);
      }
    }
    return kept.reversed();
  }
}
