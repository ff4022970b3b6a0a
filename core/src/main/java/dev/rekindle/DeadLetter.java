package dev.rekindle;

import java.time.Instant;
import java.util.Optional;
import reactor.core.publisher.Mono;

/**
 * An expiry event that was parked, because its handler kept failing or it could not be decoded. It
 * stays in Redis until it is requeued or discarded. Both act when subscribed to, are not stopped by
 * cancelling, and emit on a user thread, or the cache's scheduler.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface DeadLetter<K, V> {

  /** Returns the key, if it can be decoded. */
  Optional<K> key();

  /** Returns the key as it is written in Redis, without the cache's prefix. */
  String rawKey();

  /** Returns the value, if it can be decoded. */
  Optional<V> value();

  /** Returns the value's stored bytes. */
  byte[] payload();

  /** Returns the entry's deadline. */
  Instant deadline();

  /** Returns how often the event was delivered. */
  int attempts();

  /**
   * Returns why it was parked: {@code undecodable}, {@code abandoned} or the last error's class
   * name.
   */
  String reason();

  /** Returns up to 2 KiB of the last error's message, or a sentence on another reason. */
  String message();

  /** Delivers the event again from attempt 1, and emits whether it was still parked. */
  Mono<Boolean> requeue();

  /** Deletes the event, and emits whether it was still parked. */
  Mono<Boolean> discard();
}
