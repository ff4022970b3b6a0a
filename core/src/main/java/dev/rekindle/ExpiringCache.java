package dev.rekindle;

/**
 * A cache that holds data rather than copies, and reports each entry that reaches its deadline at
 * least once. It has no jitter, rounding, refresh, stale serving or near cache. When Redis is
 * unavailable, or a stored value cannot be decoded, it fails rather than answer "absent".
 *
 * <p>Its own expiry methods are those of the group {@value ExpiryGroup#DEFAULT}.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface ExpiringCache<K, V> extends ReactiveCache<K, V>, ExpiryGroup<K, V> {

  /**
   * Returns the consumer group of this name, without creating it in Redis.
   *
   * @throws IllegalArgumentException unless the name is 1 to 64 ASCII letters, digits, dots,
   *     underscores or hyphens
   */
  ExpiryGroup<K, V> group(String name);

  @Override
  ExpiryAdmin<K> admin();
}
