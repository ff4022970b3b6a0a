package dev.rekindle.operators.internal;

import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Ties pending updates to Spring's thread-bound transactions, for blocking methods. */
final class ThreadTransactions {
  private ThreadTransactions() {}

  /**
   * Returns null unless this thread is in a transaction whose rows may differ from the committed
   * ones.
   */
  static @Nullable PendingUpdates pending() {
    if (!TransactionSynchronizationManager.isSynchronizationActive()
        || !TransactionSynchronizationManager.isActualTransactionActive()
        || readsOnlyTheLatest()) {
      return null;
    }
    for (var synchronization : TransactionSynchronizationManager.getSynchronizations()) {
      if (synchronization instanceof Hook hook) {
        return hook.pending();
      }
    }
    Hook hook = new Hook(new PendingUpdates(), new IdentityHashMap<>());
    TransactionSynchronizationManager.registerSynchronization(hook);
    return hook.pending();
  }

  static void beganReadOnly(long nanos) {
    PendingUpdates pending = pending();
    if (pending != null) {
      pending.readsOnlySince(
          nanos, TransactionSynchronizationManager.getCurrentTransactionIsolationLevel());
    }
  }

  /** At any other level, or an unknown one, a snapshot may predate an eviction. */
  private static boolean readsOnlyTheLatest() {
    return TransactionSynchronizationManager.isCurrentTransactionReadOnly()
        && Objects.equals(
            TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
            TransactionDefinition.ISOLATION_READ_COMMITTED);
  }

  /** Knows how many updates there were at each savepoint since it was registered. */
  private record Hook(PendingUpdates pending, Map<Object, Integer> savepoints)
      implements TransactionSynchronization {
    @Override
    public void savepoint(Object savepoint) {
      savepoints.put(savepoint, pending.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
      pending.rolledBackTo(savepoints.getOrDefault(savepoint, 0));
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
      afterCompletion(STATUS_COMMITTED);
    }

    @Override
    public void afterCompletion(int status) {
      try {
        // Unlike block(), join() ignores an interrupt, which must not fail a committed transaction.
        pending.complete(status).toFuture().join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof RuntimeException failure ? failure : e;
      }
    }
  }
}
