package dev.rekindle.spring.internal.cache;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ExpiringCacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.RekindleCaches;
import dev.rekindle.spring.RekindleProperties;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;

/** Makes cache builders from the properties, and knows which properties were never asked for. */
public final class ConfiguredCaches implements RekindleCaches {
  private static final Duration DEFAULT_TTL = Duration.ofMinutes(10);
  private static final String SPRING_TTL = "spring.cache.redis.time-to-live";

  private final Rekindle rekindle;
  private final RekindleProperties properties;
  private final Property<Duration> springTtl;
  private final boolean springCachesNull;
  private final Set<String> announced;
  private final Set<String> used = ConcurrentHashMap.newKeySet();

  public ConfiguredCaches(Rekindle rekindle, RekindleProperties properties, Binder binder) {
    this.rekindle = rekindle;
    this.properties = properties;
    this.springTtl =
        new Property<Duration>(SPRING_TTL, binder.bind(SPRING_TTL, Duration.class).orElse(null));
    this.springCachesNull =
        binder.bind("spring.cache.redis.cache-null-values", Boolean.class).orElseGet(() -> true);
    this.announced =
        binder.bind("spring.cache.cache-names", Bindable.setOf(String.class)).orElseGet(Set::of);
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

  /** Builds a cache with what annotations expect: no TTL required, and null remembered. */
  ReactiveCache<String, ?> forAnnotations(String name, Type valueType, boolean tagged) {
    CacheBuilder<String, ?> builder = cache(name, String.class, Codec.of(valueType));
    Settings settings = settings(name, true);
    // Methods with different return types can share a name, and must not decode each other's
    // values.
    String unqualified = valueType.getTypeName().replaceAll("\\w+[.$]|\\s", "");
    builder.schemaVersion((unqualified.hashCode() + settings.schemaVersion().orElse(0)) & 0xFFFF);
    // To Spring, a time-to-live of zero means none.
    Property<Duration> ttl = springTtl.isOn() ? settings.ttl().or(springTtl) : settings.ttl();
    if (!settings.neverExpire().isOn()) {
      builder.ttl(DEFAULT_TTL);
      ttl.ifSet(builder::ttl);
    }
    if (springCachesNull && settings.cacheAbsent().value() == null) {
      builder.cacheAbsent(ttl.orElse(DEFAULT_TTL));
    }
    if (tagged) {
      builder.tags((_, _) -> List.of()); // Each entry gets those of the method that stores it.
    }
    return builder.build();
  }

  /** The names that the application says it will use, though no annotation or bean shows them. */
  Set<String> announced() {
    return announced;
  }

  /** Fails if there are settings for a cache that nothing uses: most likely a mistyped name. */
  public void requireAllUsed() {
    for (String name : properties.caches().keySet()) {
      if (!used.contains(name) && !announced.contains(name)) {
        throw new IllegalStateException(
            path(name)
                + " configures a cache that no annotation or call to RekindleCaches uses. In use: "
                + new TreeSet<>(used)
                + ". If it is an ordinary cache that is first used after start-up, list it in spring.cache.cache-names.");
      }
    }
  }
}
