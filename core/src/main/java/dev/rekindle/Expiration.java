package dev.rekindle;

import java.time.Duration;
import java.time.Instant;
import reactor.core.publisher.Mono;

/**
 * An entry that reached its deadline.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface Expiration<K, V> {

  /** Returns the entry's key. */
  K key();

  /** Returns the value that the entry had at its deadline. */
  V value();

  /** Returns the deadline, on Redis's clock. */
  Instant deadline();

  /** Returns which delivery of this event this is, counting from 1. */
  int attempt();

  /**
   * Deletes this event, and no other, when subscribed to. It is safe to repeat or to send late.
   * Completes on a user thread, or the cache's scheduler; cancelling does not stop it.
   */
  Mono<Void> ack();

  /**
   * Lets go of this event when subscribed to, and has it delivered again after the delay, with the
   * same {@link #attempt()}. A handler that has subscribed to this is not acknowledged. Nothing
   * happens if the event is no longer this consumer's. Completes as {@link #ack()} does.
   */
  Mono<Void> postpone(Duration delay);

  /**
   * Keeps this event from other consumers for at least this long from when it is subscribed to, and
   * emits whether it was still this consumer's. {@code onExpiry} does this by itself. Emits where
   * {@link #ack()} completes.
   */
  Mono<Boolean> extend(Duration time);
}
