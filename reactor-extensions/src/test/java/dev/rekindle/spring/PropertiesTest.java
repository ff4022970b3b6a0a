package dev.rekindle.spring;

import static dev.rekindle.spring.Apps.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.internal.cache.RekindleCacheManager;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PropertiesTest {
  private final ApplicationContextRunner runner = Apps.runner(Users.class, Unpaid.class);
  private final ApplicationContextRunner valid =
      runner.withPropertyValues("rekindle.caches.unpaid.ttl=2h");

  public static class Users {
    @Cacheable(cacheNames = "users", key = "#id")
    public Mono<String> find(long id, String name) {
      return Mono.justOrEmpty(name);
    }
  }

  static class Unpaid {
    @Bean
    ExpiringCache<String, String> unpaidOrders(RekindleCaches caches) {
      return caches.expiring("unpaid", String.class, String.class).build();
    }
  }

  @SuppressWarnings("unchecked")
  private static Duration ttlOfAUser(ApplicationContext app) {
    app.getBean(Users.class).find(1, "Ada").block();
    Object users = app.getBean(CacheManager.class).getCache("users").getNativeCache();
    return ((ReactiveCache<String, String>) users).remainingTtl("1").block();
  }

  @ParameterizedTest
  @CsvSource({
    "10, rekindle.enabled=true",
    "300, spring.cache.redis.time-to-live=5h",
    "180, spring.cache.redis.time-to-live=5h rekindle.defaults.ttl=3h",
    "60, rekindle.defaults.ttl=3h rekindle.caches.users.ttl=1h",
    "60, rekindle.defaults.never-expire=true rekindle.caches.users.ttl=1h",
    "121, rekindle.caches.users.idle-timeout=2h",
    "60, rekindle.defaults.idle-timeout=2h spring.cache.redis.time-to-live=1h",
    "10, rekindle.defaults.idle-timeout=2h rekindle.caches.users.idle-timeout=0",
    "60, rekindle.defaults.ttl=11m rekindle.defaults.tiers=graded"
  })
  void theMostSpecificTtlWins(int minutes, String properties) {
    Duration ttl = Duration.ofMinutes(minutes);
    valid
        .withPropertyValues(properties.split(" "))
        .withPropertyValues("rekindle.defaults.jitter=0")
        .run(app -> assertThat(ttlOfAUser(app)).isBetween(ttl.minusMinutes(1), ttl.plusSeconds(1)));
  }

  @ParameterizedTest
  @CsvSource({"10, PT5M", "0,"})
  void nearCopiesAreKeptForAnOutageWhereThereIsANearCache(int entries, String maxAge) {
    valid
        .withPropertyValues(
            "rekindle.defaults.near-cache-in-outage=5m",
            "rekindle.caches.users.near-cache=" + entries)
        .run(app -> {
          Object users = app.getBean(CacheManager.class).getCache("users").getNativeCache();

          assertThat(((ReactiveCache<?, ?>) users).admin().settings().get("nearCacheInOutage"))
              .isEqualTo(maxAge);
        });
  }

  @Test
  void aCacheCanOptOutOfDefaults() {
    valid
        .withPropertyValues(
            "rekindle.defaults.ttl=1h",
            "rekindle.defaults.refresh-ahead=0.3",
            "rekindle.caches.users.never-expire=true",
            "rekindle.caches.users.refresh-ahead=0")
        .run(app -> assertThat(ttlOfAUser(app)).isEqualTo(ChronoUnit.FOREVER.getDuration()));
  }

  @ParameterizedTest
  @CsvSource({
    "rekindle.enabled=true,",
    "rekindle.defaults.cache-absent=0, Ada",
    "spring.cache.redis.cache-null-values=false, Ada"
  })
  void anEmptyResultIsRememberedUnlessThatIsTurnedOff(String property, String second) {
    valid
        .withPropertyValues(property)
        .run(app -> {
          app.getBean(Users.class).find(1, null).block();
          assertThat(app.getBean(Users.class).find(1, "Ada").block()).isEqualTo(second);
        });
  }

  @ParameterizedTest
  @CsvSource({
    "rekindle.default.ttl=1m",
    "rekindle.caches.users.tll=1m",
    "rekindle.caches.users.ttl=soon",
    "rekindle.caches.users.ttl=-1m",
    "rekindle.defaults.refresh-ahead=33",
    "rekindle.defaults.max-value-size=4GB",
    "rekindle.defaults.max-load-wait=1s",
    "rekindle.caches.users.near-cache=-1",
    "rekindle.caches.users.visibility-timeout=1m",
    "rekindle.caches.users.soft-timeout=1s",
    "rekindle.caches.users.soft-timeout=1m rekindle.caches.users.soft-timeout-max-age=1h",
    "rekindle.caches.users.never-expire=true rekindle.caches.users.ttl=1m",
    "rekindle.defaults.refresh-ahead=0.3 rekindle.caches.users.never-expire=true",
    "rekindle.caches.unpaid.near-cache=100",
    "rekindle.caches.unpaid.tiers=graded",
    "rekindle.key-prefix=shop",
    "rekindle.partitions=0",
    "rekindle.command-timeout=0"
  })
  void aBadSettingStopsStartUpAndIsNamed(String properties) {
    assertRefused(
        valid.withPropertyValues(properties.split(" ")),
        properties.substring(0, properties.indexOf('=')));
  }

  @Test
  void settingsForAnUnusedCacheStopStartUpUnlessItIsAnnounced() {
    ApplicationContextRunner mistyped = valid.withPropertyValues("rekindle.caches.user.ttl=1m");

    assertRefused(mistyped, "rekindle.caches.user ", "[unpaid, users]");
    mistyped
        .withPropertyValues("spring.cache.cache-names=user")
        .run(app -> assertThat(app.getBean(CacheManager.class).getCacheNames()).contains("user"));
  }

  @Test
  void anExpiringCacheTakesNoDefaults() {
    assertRefused(runner.withPropertyValues("rekindle.defaults.ttl=1m"), "\"unpaid\" needs ttl");
    valid
        .withPropertyValues("rekindle.defaults.near-cache=10")
        .run(app -> assertThat(app).hasNotFailed());
  }

  public static class Unparsable {
    @Cacheable(cacheNames = "things", key = "#id +")
    public String find(long id) {
      return "";
    }
  }

  @Test
  void anAnnotationThatCannotWorkStopsStartUp() {
    assertRefused(Apps.runner(Unparsable.class), "Unparsable.find(long)");
  }

  @Test
  void rekindlesManagerWinsOverBootsUnlessAnotherIsAskedFor() {
    ApplicationContextRunner boot =
        Apps.runner(Users.class)
            .withConfiguration(AutoConfigurations.of(CacheAutoConfiguration.class));

    boot.run(app -> assertThat(app).hasSingleBean(RekindleCacheManager.class));
    boot.withPropertyValues("spring.cache.type=REDIS")
        .run(app -> assertThat(app).hasSingleBean(RekindleCacheManager.class));
    boot.withPropertyValues("rekindle.cache-manager=false")
        .run(app -> assertThat(app).hasNotFailed().doesNotHaveBean(RekindleCacheManager.class));
    boot.withPropertyValues("rekindle.enabled=false", "spring.cache.type=simple")
        .run(app -> assertThat(app).hasNotFailed().doesNotHaveBean(Rekindle.class));
    boot.withPropertyValues("spring.cache.type=none")
        .run(app -> {
          app.getBean(Users.class).find(1, "Ada").block();
          assertThat(app.getBean(Users.class).find(1, "Bob").block()).isEqualTo("Bob");
        });
    boot.withBean(ConcurrentMapCacheManager.class)
        .run(app -> {
          app.getBean(Users.class).find(1, "Ada").block();
          assertThat(app.getBean(CacheManager.class).getCache("users").get(1L).get())
              .isEqualTo("Ada");
        });
  }

  @Test
  void everyPropertyIsDescribedForIdesAndInTheManual() throws IOException {
    Map<String, String> described = new HashMap<>();
    Path metadata = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
    for (JsonNode property : JsonMapper.shared().readTree(metadata).get("properties")) {
      described.put(property.get("name").asString(), property.path("description").asString(""));
    }
    String manual = Files.readString(Path.of("../docs/spring.md"), UTF_8);

    assertThat(described).containsKeys("rekindle.uri", "rekindle.caches").doesNotContainValue("");
    for (RecordComponent setting : CacheSettings.class.getRecordComponents()) {
      String name = setting.getName().replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
      assertThat(described).containsKey("rekindle.defaults." + name);
      assertThat(manual).contains("`" + name + "`");
    }
  }
}
