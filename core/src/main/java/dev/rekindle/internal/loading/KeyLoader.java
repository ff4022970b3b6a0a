package dev.rekindle.internal.loading;

import dev.rekindle.internal.support.CallerBound;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A user's loader, bound to one key and one Context. */
interface KeyLoader<K, V> {
  /**
   * One call of the loader.
   *
   * @param work runs user code when it is subscribed to, and not before
   * @param onAbandoned is run on the loop if the result is no longer wanted
   */
  record Prepared<V>(Mono<V> work, Runnable onAbandoned) {
    Prepared(Mono<V> work) {
      this(work, () -> {});
    }
  }

  K key();

  /** Returns the user's function, which may carry markers such as {@link CallerBound}. */
  @Nullable Object function();

  /** Prepares a call for the load that has this node. For the loop only. */
  Prepared<V> prepare(WaitNode load);
}
