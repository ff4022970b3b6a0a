package dev.rekindle;

import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Lets a framework take part in every load: to trace it, or to keep it inside a transaction. */
public interface LoadInterceptor {

  /**
   * Wraps one loader or revalidator call. The result is subscribed to with the caller's Context.
   */
  default <T> Mono<T> around(String cacheName, Mono<T> load) {
    return load;
  }

  /**
   * Returns whether what this caller loads must stay its own. Such a caller is still served hits,
   * but on a miss runs its loader alone and stores nothing, and it starts no refresh.
   */
  default boolean isPrivate(ContextView context) {
    return false;
  }

  /**
   * Hears that an ordinary cache is about to invalidate, remove or clear, on the subscriber's
   * thread. A transaction runs {@code again} after its commit, because until then other callers can
   * load the old row.
   */
  default void invalidating(String cacheName, Mono<Void> again, ContextView context) {}
}
