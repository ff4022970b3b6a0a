package dev.rekindle.spring.internal.cache;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.util.function.SingletonSupplier;

/** Spring's view of the caches of one {@link Rekindle}. Makes a cache for any name asked for. */
public final class RekindleCacheManager implements CacheManager {
  private final ConfiguredCaches configured;
  private final Supplier<Map<String, ReactiveCache<?, ?>>> beans;
  private final Map<String, ReactiveCache<?, ?>> built = new ConcurrentHashMap<>();
  private final Map<String, NamedCache> named = new ConcurrentHashMap<>();

  public RekindleCacheManager(
      Rekindle rekindle, ConfiguredCaches configured, ListableBeanFactory beanFactory) {
    this.configured = configured;
    this.beans = SingletonSupplier.of(() -> cacheBeans(beanFactory))::obtain;
    rekindle.caches().subscribe(cache -> built.put(cache.name(), cache));
    configured.spring().cacheNames().forEach(this::getCache);
  }

  private static Map<String, ReactiveCache<?, ?>> cacheBeans(ListableBeanFactory beanFactory) {
    Map<String, ReactiveCache<?, ?>> byName = new ConcurrentHashMap<>();
    beanFactory
        .getBeanProvider(ReactiveCache.class)
        .orderedStream()
        .forEach(cache -> byName.putIfAbsent(cache.name(), cache));
    return byName;
  }

  @Override
  public NamedCache getCache(String name) {
    return named.computeIfAbsent(name, key -> new NamedCache(key, this));
  }

  /** Leaves out expiring caches: whoever clears "all caches" means copies, not data. */
  @Override
  public Collection<String> getCacheNames() {
    Set<String> names = new TreeSet<>(named.keySet());
    names.addAll(built.keySet());
    names.removeIf(name -> built.get(name) instanceof ExpiringCache);
    return names;
  }

  /** Builds every cache that was asked for, so that bad settings show at start-up. */
  public void buildAll() {
    named.values().forEach(NamedCache::getNativeCache);
  }

  /** Returns the cache of this name if Spring uses it and no bean declares it. */
  public Optional<NamedCache> undeclared(String name) {
    return Optional.ofNullable(named.get(name)).filter(NamedCache::hasViews);
  }

  @Nullable String computedPrefix(String name) {
    return configured.spring().computedPrefix(name);
  }

  Optional<ReactiveCache<?, ?>> declared(String name) {
    return Optional.ofNullable(beans.get().get(name));
  }

  Optional<ReactiveCache<?, ?>> built(String name) {
    return Optional.ofNullable(built.get(name));
  }

  ValueViews views(String name) {
    return new ValueViews(name, configured, codec -> builder(name, codec));
  }

  private CacheBuilder<String, Object> builder(String name, Codec<Object> codec) {
    if (built.get(name) instanceof ExpiringCache) {
      throw new IllegalStateException(
          "cache \"" + name + "\" has reliable expiry: declare it as a bean to use it from Spring");
    }
    return configured.forAnnotations(name, codec);
  }
}
