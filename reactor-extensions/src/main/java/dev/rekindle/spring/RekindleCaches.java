package dev.rekindle.spring;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ExpiringCacheBuilder;

/**
 * A bean that hands out cache builders with the {@code rekindle.*} properties applied. Calls on a
 * builder override them. A cache that is declared as a bean is also the one that cache annotations
 * with its name use.
 */
public interface RekindleCaches {

  /** Returns a builder set from {@code rekindle.defaults} and {@code rekindle.caches.<name>}. */
  <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Codec<V> codec);

  /** As {@link #cache(String, Class, Codec)}, with the default codec. */
  default <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
    return cache(name, keyType, Codec.of(valueType));
  }

  /**
   * Returns the builder of a cache with reliable expiry, set from {@code rekindle.caches.<name>}
   * alone: its deadlines are business rules, which defaults meant for copies must not decide.
   */
  <K, V> ExpiringCacheBuilder<K, V> expiring(String name, Class<K> keyType, Codec<V> codec);

  /** As {@link #expiring(String, Class, Codec)}, with the default codec. */
  default <K, V> ExpiringCacheBuilder<K, V> expiring(
      String name, Class<K> keyType, Class<V> valueType) {
    return expiring(name, keyType, Codec.of(valueType));
  }
}
