package dev.rekindle;

import dev.rekindle.internal.cache.Caches;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;

/**
 * Builds an {@link ExpiringCache}. Get one from {@link CacheBuilder#reliableExpiry()}.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public final class ExpiringCacheBuilder<K, V>
    extends CacheOptions<K, V, ExpiringCacheBuilder<K, V>> {
  private final Caches caches;

  ExpiringCacheBuilder(Caches caches, CacheSpec<K, V> spec) {
    super(spec);
    this.caches = caches;
  }

  @Override
  ExpiringCacheBuilder<K, V> self() {
    return this;
  }

  /** Sets how long one consumer holds an event before it is delivered again: 30 s by default. */
  public ExpiringCacheBuilder<K, V> visibilityTimeout(Duration timeout) {
    spec.visibilityMillis = Checks.millis("visibilityTimeout", timeout);
    return this;
  }

  /**
   * Builds the cache, without waiting for Redis. If the server's eviction policy could discard its
   * data, its operations fail with {@link RedisSetupException}.
   *
   * @throws IllegalStateException if the TTL is missing or an option contradicts reliable expiry
   * @throws IllegalArgumentException if the key type has no stable encoding, or the value type
   *     shows that its values cannot be kept whole
   */
  public ExpiringCache<K, V> build() {
    return caches.expiring(spec);
  }
}
