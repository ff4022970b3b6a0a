package dev.rekindle.spring;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.operators.internal.Transactions;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Keeps what is loaded inside a reactive transaction from other callers, also when the cache is
 * called directly, and repeats a direct invalidation after its transaction's commit. The
 * auto-configuration installs it; add it to a {@code Rekindle} that you build yourself.
 */
public final class TransactionalLoads implements LoadInterceptor {

  /** Creates the interceptor, for {@code Rekindle.Builder.loadInterceptor}. */
  public TransactionalLoads() {}

  @Override
  public boolean isPrivate(ContextView context) {
    return Transactions.isActive(context);
  }

  @Override
  public void invalidating(String cacheName, Mono<Void> again, ContextView context) {
    Transactions.repeatAfterCommit(cacheName, again, context);
  }
}
