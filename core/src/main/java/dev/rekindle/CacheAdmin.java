package dev.rekindle;

import java.util.Map;
import reactor.core.publisher.Mono;

/**
 * What an operator asks of a cache. It reveals no value. Thread-safe.
 *
 * @param <K> the key type
 */
public interface CacheAdmin<K> {

  /**
   * Reads what Redis holds for a key, past the near cache, when subscribed to. It loads, refreshes
   * and counts nothing, and fails with {@link RedisUnavailableException} in an outage. It emits on
   * a user thread, or the cache's scheduler.
   */
  Mono<EntryReport> inspect(K key);

  /** As {@link #inspect}, for a key's text as it is in Redis, without the cache's prefix. */
  Mono<EntryReport> inspectRaw(String rawKey);

  /** Returns the options in effect, by their builder methods' names, as text for people to read. */
  Map<String, String> settings();
}
