package dev.rekindle.operators.internal;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;

/** The cache updates that wait for one transaction. They run at most once, in order. */
public final class PendingUpdates {
  private final List<CacheUpdate> updates = new ArrayList<>();
  private final Set<String> cacheNames = new HashSet<>();
  private boolean ended;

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
    List<CacheUpdate> due = ended ? List.of() : updates;
    ended = true;
    return due;
  }
}
