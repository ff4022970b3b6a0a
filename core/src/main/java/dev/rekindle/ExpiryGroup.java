package dev.rekindle;

import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The consumers, on all instances, that share an {@link ExpiringCache}'s events between them. Each
 * group gets every event, and has its own attempts and dead letters. Thread-safe.
 *
 * <p>A group exists from when its first consumer starts until it is {@linkplain
 * ExpiryAdmin#retireGroup retired}. It gets the events that no group had taken by then, and all
 * later ones. They wait in Redis while it has no consumer.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface ExpiryGroup<K, V> {

  /** The name of the group that an {@link ExpiringCache}'s own methods consume as. */
  String DEFAULT = "default";

  /**
   * Streams expired entries. Subscribing starts a sweep that claims only as many as were requested;
   * the group's subscribers on all instances share them. An event that is not acknowledged within
   * the visibility timeout is delivered again. Events are emitted on a user thread, or the cache's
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

  /** Asks Redis how much expiry work is waiting for the group. Cancelling drops the result. */
  Mono<ExpiryStats> expiryStats();
}
