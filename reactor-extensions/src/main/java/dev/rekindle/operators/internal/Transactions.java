package dev.rekindle.operators.internal;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** The subscriber's transaction, if any. Touches Spring's classes only where they exist. */
public final class Transactions {
  private static final boolean SPRING =
      isPresent("org.springframework.transaction.reactive.TransactionContext");

  private Transactions() {}

  public static boolean isActive(ContextView context) {
    return SPRING
        && !context.isEmpty()
        && (context.hasKey(PendingUpdates.class) || ReactiveTransactions.isActive(context));
  }

  /** Makes the current thread's transaction, or its lack of one, known to a subscription. */
  public static Context withThatOfThisThread(Context context) {
    PendingUpdates pending = SPRING ? ThreadTransactions.pending() : null;
    return pending == null
        ? context.delete(PendingUpdates.class)
        : context.put(PendingUpdates.class, pending);
  }

  /**
   * Repeats an invalidation after the commit of the subscriber's transaction, or of this thread's.
   * A failure does not fail the commit: the cache remembers it, and tries again.
   */
  public static void repeatAfterCommit(String cacheName, Mono<Void> again, ContextView context) {
    postpone(
        isActive(context) ? context : withThatOfThisThread(Context.empty()),
        new CacheUpdate(cacheName, again, again).doubted());
  }

  /** Returns whether the transaction holds an update for this cache, which is thus out of date. */
  static boolean holdsUpdate(ContextView context, String cacheName) {
    PendingUpdates pending = pending(context);
    return pending != null && pending.holds(cacheName);
  }

  /** Returns when the transaction began, if what it loads may be stored for others. */
  static @Nullable Long fillsSince(ContextView context) {
    PendingUpdates pending = pending(context);
    return pending == null ? null : pending.committedRowsSince();
  }

  /** Leaves an update for after the commit, and returns whether there is one to wait for. */
  static boolean postpone(ContextView context, CacheUpdate update) {
    PendingUpdates pending = pending(context);
    return pending != null && pending.add(update);
  }

  private static @Nullable PendingUpdates pending(ContextView context) {
    if (context.hasKey(PendingUpdates.class)) {
      return context.get(PendingUpdates.class);
    }
    return isActive(context) ? ReactiveTransactions.pending(context) : null;
  }

  private static boolean isPresent(String className) {
    try {
      Class.forName(className, false, Transactions.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
