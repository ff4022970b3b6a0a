package dev.rekindle;

import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What an operator asks of an {@link ExpiringCache}, whose own consumers are the group {@link
 * ExpiryGroup#DEFAULT}. Publishers act when subscribed to, and emit on a user thread, or the
 * cache's scheduler. One that fails or is cancelled may have done part of its work, and is safe to
 * repeat. Thread-safe.
 *
 * @param <K> the key type
 */
public interface ExpiryAdmin<K> extends CacheAdmin<K> {

  /** Lists the consumer groups that Redis keeps events for, by name. */
  Flux<String> groups();

  /** Has Redis keep events for a group from now on, before its first consumer starts. */
  Mono<Void> createGroup(String group);

  /**
   * Stops keeping events for a group, and deletes those that it has, dead letters included. Stop
   * its consumers first: one that still runs creates it again.
   */
  Mono<Void> retireGroup(String group);

  /** Delivers all of a group's dead letters again from attempt 1, and emits their number. */
  Mono<Long> requeueDeadLetters(String group);

  /** As {@link #requeueDeadLetters(String)}, for those with this {@link DeadLetter#reason()}. */
  Mono<Long> requeueDeadLetters(String group, String reason);

  /** Deletes all of a group's dead letters, and emits their number. */
  Mono<Long> discardDeadLetters(String group);

  /** As {@link #discardDeadLetters(String)}, for those with this {@link DeadLetter#reason()}. */
  Mono<Long> discardDeadLetters(String group, String reason);

  /** Returns a group's part of {@link CacheStats#expirations()}, on this instance. */
  long expirations(String group);

  /** Returns a group's {@link CacheStats#sweepLag()}, on this instance. */
  Duration sweepLag(String group);
}
