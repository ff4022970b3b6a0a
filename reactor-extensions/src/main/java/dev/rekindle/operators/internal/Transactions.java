package dev.rekindle.operators.internal;

import reactor.util.context.ContextView;

/** The subscriber's transaction, if any. Touches Spring's classes only where they exist. */
public final class Transactions {
  private static final boolean SPRING =
      isPresent("org.springframework.transaction.reactive.TransactionContext");

  private Transactions() {}

  public static boolean isActive(ContextView context) {
    return SPRING && SpringTransaction.isActive(context);
  }

  /** Returns whether the transaction holds an update for this cache, which is thus out of date. */
  static boolean holdsUpdate(ContextView context, String cacheName) {
    return isActive(context) && SpringTransaction.holdsUpdate(context, cacheName);
  }

  /** Leaves an update for after the commit, and returns whether there is one to wait for. */
  static boolean postpone(ContextView context, CacheUpdate update) {
    return isActive(context) && SpringTransaction.postpone(context, update);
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
