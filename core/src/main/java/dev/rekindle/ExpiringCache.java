package dev.rekindle;

import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A cache that holds data rather than copies, and reports each entry that reaches its deadline at
 * least once. It has no jitter, rounding, refresh, stale serving or near cache. When Redis is
 * unavailable, or a stored value cannot be decoded, it fails rather than answer "absent".
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface ExpiringCache<K, V> extends ReactiveCache<K, V> {

  /**
   * Streams expired entries. Subscribing starts a sweep that claims only as many as were requested;
   * subscribers on all instances share them. An event that is not acknowledged within the
   * visibility timeout is delivered again. Events are emitted on a user thread, or the cache's
   * scheduler. Cancelling stops the sweep, and events already emitted can still be acknowledged.
   *
   * <p>The stream outlives outages and undecodable entries, completes when the cache is released or
   * Rekindle is closed, and fails only with {@link RedisSetupException}.
   */
  Flux<Expiration<K, V>> expirations();

  /** As {@link #onExpiry(Function, HandlerOptions)} with {@link HandlerOptions#defaults()}. */
  default Disposable onExpiry(Function<? super Expiration<K, V>, ? extends Mono<?>> handler) {
    return onExpiry(handler, HandlerOptions.defaults());
  }

  /**
   * As {@link #onExpiry(Function, HandlerOptions)} with the default options but for concurrency.
   */
  default Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, int concurrency) {
    return onExpiry(handler, HandlerOptions.defaults().withConcurrency(concurrency));
  }

  /**
   * Starts handling expired entries now. An event is acknowledged when its handler completes,
   * retried with back-off when that fails, and parked as a dead letter after the last attempt. Its
   * claim is kept alive while the handler runs. Handlers are called on a user thread, or the
   * cache's scheduler. Disposing cancels running handlers and hands their events back.
   */
  Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, HandlerOptions options);

  /** Lists the parked events, reading pages on demand. Cancelling stops the listing. */
  Flux<DeadLetter<K, V>> deadLetters();

  /** Asks Redis how much expiry work is waiting, for all instances. Cancelling drops the result. */
  Mono<ExpiryStats> expiryStats();
}
