package dev.rekindle.spring.internal.cache;

import java.time.Duration;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;

/** What an application has told Spring Data Redis's cache in {@code spring.cache.*}. */
public class RedisCacheProperties {
  private static final String PREFIX = "spring.cache.redis.";

  private final Binder binder;

  public RedisCacheProperties(Binder binder) {
    this.binder = binder;
  }

  private <T> Property<T> get(String name, Class<T> type) {
    return new Property<T>(PREFIX + name, binder.bind(PREFIX + name, type).orElse(null));
  }

  /** The text before every cache's name. */
  public Property<String> keyPrefix() {
    return get("use-key-prefix", Boolean.class).orElse(true)
        ? get("key-prefix", String.class)
        : new Property<String>(PREFIX + "key-prefix", null);
  }

  /** The caches that the application says it will use, though no annotation or bean shows them. */
  Set<String> cacheNames() {
    return binder.bind("spring.cache.cache-names", Bindable.setOf(String.class)).orElseGet(Set::of);
  }

  /** Zero or less means that entries never expire. */
  Property<Duration> ttl(String cache) {
    return get("time-to-live", Duration.class);
  }

  /** Where the TTL is not the same for all entries, computes it from the key and value. */
  @Nullable BiFunction<Object, Object, Duration> ttlFunction(String cache) {
    return null;
  }

  /** Whether each read starts the TTL again. */
  boolean slides(String cache) {
    return false;
  }

  boolean cachesNull(String cache) {
    return get("cache-null-values", Boolean.class).orElse(true);
  }

  /**
   * Returns this thread's prefix for a cache, if it is not just {@link #keyPrefix} and the name.
   */
  @Nullable String computedPrefix(String cache) {
    return null;
  }
}
