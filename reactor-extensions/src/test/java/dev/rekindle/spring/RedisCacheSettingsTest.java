package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;

/** What an application has told Spring Data Redis's cache still holds. */
class RedisCacheSettingsTest {
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();

  private final RedisCommands<String, String> redis = RedisServer.shared().commands();
  private final String base = Apps.newPrefix();
  private final ApplicationContextRunner runner =
      Apps.runner(Shop.class)
          .withPropertyValues("rekindle.key-prefix=" + base, "rekindle.defaults.jitter=0");

  public static class Shop {
    @Cacheable(cacheNames = "users", key = "#id")
    public String user(long id, String name) {
      return name;
    }

    @CacheEvict("users")
    public void forget(long id) {}

    @Cacheable(cacheNames = "shop:items", key = "#id")
    public String item(long id, String name) {
      return name;
    }
  }

  static class Beans {
    @Bean
    ReactiveCache<String, String> prices(RekindleCaches caches) {
      return caches.cache("prices", String.class, String.class).neverExpire().build();
    }

    @Bean
    ExpiringCache<String, String> unpaid(RekindleCaches caches) {
      return caches.expiring("unpaid", String.class, String.class).neverExpire().build();
    }
  }

  @ParameterizedTest
  @CsvSource({"staging:, true, staging:", "prod, true, prod/", "staging:, false, ''"})
  @SuppressWarnings("unchecked")
  void theKeyPrefixMovesOrdinaryCachesOnly(String prefix, boolean used, String expected) {
    ApplicationContextRunner prefixed =
        runner
            .withUserConfiguration(Beans.class)
            .withPropertyValues(
                "spring.cache.redis.key-prefix=" + prefix,
                "spring.cache.redis.use-key-prefix=" + used);
    for (ApplicationContextRunner each :
        List.of(
            prefixed,
            prefixed.withClassLoader(
                new FilteredClassLoader(
                    "org.springframework.data", "org.springframework.boot.data")))) {
      each.run(app -> {
        app.getBean(Shop.class).user(1, "Ada");
        app.getBean("prices", ReactiveCache.class).put("1", "5").block();
        app.getBean("unpaid", ReactiveCache.class).put("1", "order").block();

        assertThat(redis.keys(base + "*:1"))
            .containsExactlyInAnyOrder(
                base + expected + "users:1", base + expected + "prices:1", base + "unpaid~:1");
      });
    }
  }

  @Test
  void aPrefixThatIsAlsoRekindlesIsUsedOnce() {
    runner
        .withPropertyValues("spring.cache.redis.key-prefix=" + base)
        .run(app -> app.getBean(Shop.class).user(1, "Ada"));

    assertThat(redis.keys(base + "*:1")).containsExactly(base + "users:1");
  }

  @ParameterizedTest
  @CsvSource({"0", "-1"})
  void aTimeToLiveOfZeroOrLessMeansNever(String ttl) {
    runner
        .withPropertyValues("spring.cache.redis.time-to-live=" + ttl)
        .run(app -> app.getBean(Shop.class).user(1, "Ada"));

    assertThat(redis.ttl(base + "users:1")).isEqualTo(-1);
  }

  private static Map<String, String> settingsOfUsers(ApplicationContext app) {
    Object cache = app.getBean(CacheManager.class).getCache("users").getNativeCache();
    return ((ReactiveCache<?, ?>) cache).admin().settings();
  }

  @Test
  void timeToIdleBecomesAnIdleTimeoutUnlessTheCacheIsRefreshed() {
    ApplicationContextRunner sliding =
        runner.withBean(
            RedisCacheConfiguration.class,
            () ->
                RedisCacheConfiguration.defaultCacheConfig()
                    .entryTtl(Duration.ofHours(2))
                    .enableTimeToIdle());

    sliding.run(app ->
        assertThat(settingsOfUsers(app))
            .containsEntry("idleTimeout", "PT2H")
            .doesNotContainKey("ttl"));
    sliding
        .withPropertyValues("rekindle.defaults.revalidate-every=1m")
        .run(app ->
            assertThat(settingsOfUsers(app))
                .containsEntry("ttl", "PT2H")
                .doesNotContainKey("idleTimeout"));
  }

  @Test
  void aConfigurationBeanAndCustomizersGivePrefixesTtlsAndNulls() {
    RedisCacheConfiguration defaults =
        RedisCacheConfiguration.defaultCacheConfig()
            .prefixCacheNameWith("eu:")
            .entryTtl(Duration.ofHours(2))
            .disableCachingNullValues();
    RedisCacheManagerBuilderCustomizer items =
        builder ->
            builder.withCacheConfiguration(
                "shop:items",
                defaults.entryTtl((key, value) -> Duration.ofHours(value.toString().length())));

    runner
        .withBean(RedisCacheConfiguration.class, () -> defaults)
        .withBean(RedisCacheManagerBuilderCustomizer.class, () -> items)
        .run(app -> {
          app.getBean(Shop.class).user(1, null);
          assertThat(app.getBean(Shop.class).user(1, "Ada")).isEqualTo("Ada");
          app.getBean(Shop.class).item(1, "chair");
        });

    assertThat(redis.ttl(base + "eu:users:1")).isBetween(7_000L, 7_201L);
    assertThat(redis.ttl(base + "eu:shop%3Aitems:1")).isBetween(17_800L, 18_001L);
  }

  @Test
  void aPrefixThatIsComputedForEachCallKeepsTenantsApart() {
    runner
        .withBean(
            RedisCacheConfiguration.class,
            () ->
                RedisCacheConfiguration.defaultCacheConfig()
                    .computePrefixWith(name -> TENANT.get() + ":" + name + "::"))
        .run(app -> {
          Shop shop = app.getBean(Shop.class);
          var acme = ScopedValue.where(TENANT, "acme");
          var zenith = ScopedValue.where(TENANT, "zenith");

          assertThat(acme.call(() -> shop.user(1, "Ada"))).isEqualTo("Ada");
          assertThat(zenith.call(() -> shop.user(1, "Bob"))).isEqualTo("Bob");
          acme.run(() -> shop.forget(1));

          assertThat(acme.call(() -> shop.user(1, "new"))).isEqualTo("new");
          assertThat(zenith.call(() -> shop.user(1, "new"))).isEqualTo("Bob");
        });
  }

  @Test
  void aNameWithAColonTakesItsSettingsInBrackets() {
    runner
        .withInitializer(
            TestPropertyValues.of(Map.of("rekindle.caches[shop:items].ttl", "1h"))::applyTo)
        .run(app -> app.getBean(Shop.class).item(1, "chair"));

    assertThat(redis.ttl(base + "shop%3Aitems:1")).isBetween(3_400L, 3_601L);
  }
}
