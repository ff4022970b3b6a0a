package dev.rekindle.spring.internal.cache;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ExpiringCacheBuilder;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.spring.RekindleCaches;
import dev.rekindle.spring.RekindleProperties;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/** Makes cache builders from the properties, and knows which properties were never asked for. */
public final class ConfiguredCaches implements RekindleCaches {
  private static final Duration DEFAULT_TTL = Duration.ofMinutes(10);

  private final Rekindle rekindle;
  private final RekindleProperties properties;
  private final RedisCacheProperties spring;
  private final Map<Type, StoredType> storedTypes = new ConcurrentHashMap<>();
  private final Set<String> used = ConcurrentHashMap.newKeySet();

  public ConfiguredCaches(
      Rekindle rekindle, RekindleProperties properties, RedisCacheProperties spring) {
    this.rekindle = rekindle;
    this.properties = properties;
    this.spring = spring;
    new Settings("rekindle.defaults", properties.defaults(), null).ordinary(spare());
  }

  /** A builder that only checks values, and is never built. */
  private CacheBuilder<String, String> spare() {
    return rekindle.cache("unbuilt", String.class, String.class);
  }

  private Settings settings(String name, boolean inherits) {
    used.add(name);
    return new Settings(
        path(name), properties.caches().get(name), inherits ? properties.defaults() : null);
  }

  private static String path(String name) {
    return "rekindle.caches" + (name.matches("[\\w-]+") ? "." + name : "[" + name + "]");
  }

  @Override
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Codec<V> codec) {
    return settings(name, true).ordinary(rekindle.cache(name, keyType, codec));
  }

  @Override
  public <K, V> ExpiringCacheBuilder<K, V> expiring(String name, Class<K> keyType, Codec<V> codec) {
    return settings(name, false).expiring(rekindle.cache(name, keyType, codec), spare());
  }

  StoredType stored(Type type) {
    return storedTypes.computeIfAbsent(type, StoredType::of);
  }

  int schemaVersion(String name) {
    return settings(name, true).schemaVersion().orElse(0);
  }

  /** Returns a builder with what annotations expect: no TTL required, and null remembered. */
  CacheBuilder<String, Object> forAnnotations(String name, Codec<Object> codec) {
    CacheBuilder<String, Object> builder = cache(name, String.class, codec);
    Settings settings = settings(name, true);
    if (settings.ttl().value() == null && !settings.neverExpire().isOn()) {
      inheritLifetime(name, settings, builder);
    }
    if (spring.cachesNull(name) && settings.cacheAbsent().value() == null) {
      Duration ttl = settings.ttl().or(spring.ttl(name)).orElse(DEFAULT_TTL);
      builder.cacheAbsent(ttl.isPositive() ? ttl : DEFAULT_TTL);
    }
    return builder;
  }

  private void inheritLifetime(String name, Settings settings, CacheBuilder<?, ?> builder) {
    BiFunction<Object, Object, Duration> function = spring.ttlFunction(name);
    Property<Duration> ttl = spring.ttl(name);
    Duration unlessSet = settings.idleTimeout().isOn() ? Duration.ZERO : DEFAULT_TTL;
    if (function != null) {
      builder.ttl(function.andThen(it -> it.isPositive() ? it : Checks.LONGEST));
    } else if (spring.slides(name)
        && ttl.orElse(Duration.ZERO).isPositive()
        && settings.admitsIdleTimeout()) {
      ttl.ifSet(builder::idleTimeout);
    } else if (ttl.orElse(unlessSet).isPositive()) {
      builder.ttl(DEFAULT_TTL);
      ttl.ifSet(builder::ttl);
    } else {
      builder.neverExpire();
    }
  }

  RedisCacheProperties spring() {
    return spring;
  }

  /** Fails if there are settings for a cache that nothing uses: most likely a mistyped name. */
  public void requireAllUsed() {
    for (String name : properties.caches().keySet()) {
      if (!used.contains(name) && !spring.cacheNames().contains(name)) {
        throw new IllegalStateException(
            path(name)
                + " configures a cache that no annotation or call to RekindleCaches uses. In use: "
                + new TreeSet<>(used)
                + ". If it is an ordinary cache that is first used after start-up, list it in spring.cache.cache-names.");
      }
    }
  }
}
