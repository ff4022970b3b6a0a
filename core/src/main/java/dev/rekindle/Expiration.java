package dev.rekindle;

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
}
