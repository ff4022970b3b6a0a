package dev.rekindle.operators.internal;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Ties pending updates to Spring's reactive transactions. */
final class ReactiveTransactions {
  private ReactiveTransactions() {}

  static boolean isActive(ContextView context) {
    return context.hasKey(TransactionContext.class)
        && context.get(TransactionContext.class).isActualTransactionActive();
  }

  /** Returns null once the transaction is completing. */
  static @Nullable PendingUpdates pending(ContextView context) {
    TransactionContext transaction = context.get(TransactionContext.class);
    synchronized (transaction) {
      Set<TransactionSynchronization> registered = transaction.getSynchronizations();
      if (registered == null) {
        return null;
      }
      PendingUpdates pending = hookIn(registered).pending();
      R2dbcTransaction.link(transaction, pending);
      return pending;
    }
  }

  private static Hook hookIn(Set<TransactionSynchronization> registered) {
    for (TransactionSynchronization synchronization : registered) {
      if (synchronization instanceof Hook hook) {
        return hook;
      }
    }
    Hook hook = new Hook(new PendingUpdates());
    registered.add(hook);
    return hook;
  }

  /** Spring suspends and resumes it with its transaction. */
  private record Hook(PendingUpdates pending) implements TransactionSynchronization, Ordered {
    /** First, so that the application's own after-commit work finds the cache up to date. */
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    /** Only an error here reaches the caller; one in {@link #afterCompletion} is just logged. */
    @Override
    public Mono<Void> afterCommit() {
      return pending.complete(STATUS_COMMITTED);
    }

    @Override
    public Mono<Void> afterCompletion(int status) {
      return pending.complete(status);
    }
  }
}
