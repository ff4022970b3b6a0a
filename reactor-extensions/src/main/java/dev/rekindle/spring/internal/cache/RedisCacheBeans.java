package dev.rekindle.spring.internal.cache;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;

/**
 * The same settings where the application also has a {@code RedisCacheConfiguration} bean or
 * customizers. They are combined with the properties as Boot combines them.
 */
public final class RedisCacheBeans extends RedisCacheProperties {
  private static final String SOURCE = "RedisCacheConfiguration";
  private static final String SOME_NAME = "\0";

  private final RedisCacheManagerBuilder settings = RedisCacheManager.builder();
  private final String keyPrefix;

  public RedisCacheBeans(
      Binder binder,
      @Nullable RedisCacheConfiguration defaults,
      List<RedisCacheManagerBuilderCustomizer> customizers) {
    super(binder);
    settings.cacheDefaults(defaults == null ? fromProperties() : defaults);
    settings.initialCacheNames(super.cacheNames());
    customizers.forEach(customizer -> customizer.customize(settings));
    this.keyPrefix = prefixOf(settings.cacheDefaults());
  }

  private RedisCacheConfiguration fromProperties() {
    RedisCacheConfiguration configuration =
        RedisCacheConfiguration.defaultCacheConfig()
            .entryTtl(super.ttl(SOME_NAME).orElse(Duration.ZERO))
            .prefixCacheNameWith(super.keyPrefix().orElse(""));
    return super.cachesNull(SOME_NAME) ? configuration : configuration.disableCachingNullValues();
  }

  private static String prefixOf(RedisCacheConfiguration configuration) {
    try {
      String whole = configuration.usePrefix() ? configuration.getKeyPrefixFor(SOME_NAME) : "";
      return whole.substring(0, Math.max(whole.indexOf(SOME_NAME), 0));
    } catch (RuntimeException _) {
      return ""; // It needs a request, so each key will carry it.
    }
  }

  private RedisCacheConfiguration of(String cache) {
    return settings.getCacheConfigurationFor(cache).orElseGet(settings::cacheDefaults);
  }

  @Override
  public Property<String> keyPrefix() {
    return new Property<String>(SOURCE, keyPrefix);
  }

  @Override
  Set<String> cacheNames() {
    return Set.copyOf(settings.getConfiguredCaches());
  }

  /** A configuration cannot tell "never expire" from "not set". Only the property can. */
  @Override
  Property<Duration> ttl(String cache) {
    Duration fixed =
        of(cache).getTtlFunction() instanceof FixedDurationTtlFunction(Duration ttl) ? ttl : null;
    boolean isSet = fixed != null && (!fixed.isZero() || fixed.equals(super.ttl(cache).value()));
    return new Property<Duration>(SOURCE, isSet ? fixed : null);
  }

  @Override
  @Nullable BiFunction<Object, Object, Duration> ttlFunction(String cache) {
    var function = of(cache).getTtlFunction();
    return function instanceof FixedDurationTtlFunction ? null : function::getTimeToLive;
  }

  @Override
  boolean slides(String cache) {
    return of(cache).isTimeToIdleEnabled();
  }

  @Override
  boolean cachesNull(String cache) {
    return of(cache).getAllowCacheNullValues();
  }

  @Override
  @Nullable String computedPrefix(String cache) {
    RedisCacheConfiguration configuration = of(cache);
    if (!configuration.usePrefix()) {
      return null;
    }
    String prefix = configuration.getKeyPrefixFor(cache);
    String usual = keyPrefix + cache;
    return prefix.equals(usual + "::") || prefix.equals(usual + ":") ? null : prefix;
  }
}
