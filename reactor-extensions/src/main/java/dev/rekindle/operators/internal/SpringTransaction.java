package dev.rekindle.operators.internal;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The cache updates that wait for one reactive transaction. It is one of the transaction's
 * synchronizations, so Spring suspends and resumes it with the transaction.
 */
final class SpringTransaction implements TransactionSynchronization, Ordered {
  private final List<CacheUpdate> updates = new ArrayList<>();
  private final Set<String> cacheNames = new HashSet<>();
  private boolean ended;

  static boolean isActive(ContextView context) {
    return context.hasKey(TransactionContext.class)
        && context.get(TransactionContext.class).isActualTransactionActive();
  }

  static boolean holdsUpdate(ContextView context, String cacheName) {
    SpringTransaction transaction = of(context);
    return transaction != null && transaction.holds(cacheName);
  }

  static boolean postpone(ContextView context, CacheUpdate update) {
    SpringTransaction transaction = of(context);
    return transaction != null && transaction.add(update);
  }

  /** Returns null once the transaction is completing. */
  private static @Nullable SpringTransaction of(ContextView context) {
    TransactionContext transaction = context.get(TransactionContext.class);
    synchronized (transaction) {
      Set<TransactionSynchronization> registered = transaction.getSynchronizations();
      if (registered == null) {
        return null;
      }
      for (TransactionSynchronization synchronization : registered) {
        if (synchronization instanceof SpringTransaction ours) {
          return ours;
        }
      }
      SpringTransaction ours = new SpringTransaction();
      registered.add(ours);
      return ours;
    }
  }

  private synchronized boolean holds(String cacheName) {
    return cacheNames.contains(cacheName);
  }

  private synchronized boolean add(CacheUpdate update) {
    if (!ended) {
      updates.add(update);
      cacheNames.add(update.cacheName());
    }
    return !ended;
  }

  private synchronized List<CacheUpdate> end() {
    List<CacheUpdate> due = ended ? List.of() : updates;
    ended = true;
    return due;
  }

  /** First, so that the application's own after-commit work finds the cache up to date. */
  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @Override
  public Mono<Void> afterCommit() {
    return run(CacheUpdate::certain);
  }

  /** Also covers a commit whose {@code afterCommit} was skipped because another one failed. */
  @Override
  public Mono<Void> afterCompletion(int status) {
    return switch (status) {
      case STATUS_COMMITTED -> run(CacheUpdate::certain);
      case STATUS_ROLLED_BACK -> run(update -> Mono.empty());
      default -> run(CacheUpdate::inDoubt);
    };
  }

  private Mono<Void> run(Function<CacheUpdate, Mono<Void>> step) {
    return Mono.defer(() -> InOrder.run(Flux.fromIterable(end()).map(step)));
  }
}
