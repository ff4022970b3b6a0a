package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.actuate.endpoint.CachesEndpoint;
import org.springframework.boot.cache.autoconfigure.CachesEndpointAutoConfiguration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Meters, the load observation, health and the caches endpoint. */
class ActuatorTest {
  private static final String OBSERVATION = "micrometer.observation";

  private final ApplicationContextRunner runner = Apps.runner(Users.class);
  private final ApplicationContextRunner metered =
      runner
          .withConfiguration(AutoConfigurations.of(MetricsAutoConfiguration.class))
          .withBean(SimpleMeterRegistry.class);

  public static class Users {
    @Cacheable(cacheNames = "users", key = "#id")
    public Mono<String> find(String id, Mono<String> body) {
      return body;
    }
  }

  private static ExpiringCache<String, String> unpaid(Rekindle rekindle) {
    return rekindle
        .cache("unpaid", String.class, String.class)
        .ttl(Duration.ofHours(1))
        .reliableExpiry()
        .build();
  }

  private static double count(MeterRegistry meters, String name, String result) {
    return meters.get(name).tags("cache", "users", "result", result).functionCounter().count();
  }

  @Test
  void countsUnderTheStandardNamesAndNeverByKey() {
    metered.run(app -> {
      Users users = app.getBean(Users.class);
      users.find("ada", Mono.just("Ada")).repeat(3).blockLast();
      users.find("bob", Mono.error(new IOException())).onErrorComplete().block();

      MeterRegistry meters = app.getBean(MeterRegistry.class);
      assertThat(count(meters, "cache.gets", "hit")).isEqualTo(3);
      assertThat(count(meters, "cache.gets", "miss")).isEqualTo(2);
      assertThat(count(meters, "cache.load", "success")).isEqualTo(1);
      assertThat(count(meters, "cache.load", "failure")).isEqualTo(1);
      assertThat(meters.getMeters())
          .flatMap(meter -> meter.getId().getTags())
          .map(Tag::getValue)
          .doesNotContain("ada", "bob");
    });
  }

  @Test
  void theOperationsPageListsExactlyTheMeters() throws IOException {
    List<String> documented =
        Files.readAllLines(Path.of("../docs/operations.md")).stream()
            .takeWhile(line -> !line.equals("## Traces"))
            .filter(line -> line.startsWith("| `"))
            .flatMap(line -> Pattern.compile("(cache|rekindle)\\.[a-z.]+").matcher(line).results())
            .map(MatchResult::group)
            .toList();

    metered.run(app -> {
      unpaid(app.getBean(Rekindle.class));

      assertThat(app.getBean(MeterRegistry.class).getMeters())
          .map(meter -> meter.getId().getName())
          .hasSameElementsAs(documented);
    });
  }

  @Test
  void metersACacheBuiltLaterAndItsBacklog() {
    String prefix = Apps.newPrefix();
    try (Rekindle other =
        Rekindle.builder()
            .uri(RedisServer.shared().uri())
            .commandTimeout(Duration.ofMinutes(1))
            .keyPrefix(prefix)
            .connect()) {
      unpaid(other).put("1", "order", Instant.EPOCH.plusSeconds(1)).block();
    }
    metered
        .withPropertyValues("rekindle.key-prefix=" + prefix)
        .run(app -> {
          unpaid(app.getBean(Rekindle.class));

          MeterRegistry meters = app.getBean(MeterRegistry.class);
          await().until(() -> meters.get("rekindle.expiry.backlog").gauge().value() == 1);
          assertThat(meters.get("rekindle.expiry.dead.letters").gauge().value()).isZero();
        });
  }

  @Test
  void releasingACacheRemovesItsMetersAndBuildingItAgainBringsThemBack() {
    metered.run(app -> {
      MeterRegistry meters = app.getBean(MeterRegistry.class);
      List<Meter> before = meters.getMeters();
      ExpiringCache<String, String> first = unpaid(app.getBean(Rekindle.class));
      ExpiringCache<String, String> second = unpaid(app.getBean(Rekindle.class));
      int count = meters.find("cache.gets").tag("cache", "unpaid").meters().size();
      assertThat(count).isPositive();

      first.release();
      assertThat(meters.find("cache.gets").tag("cache", "unpaid").meters()).hasSize(count);
      second.release();
      assertThat(meters.getMeters()).hasSameElementsAs(before);

      unpaid(app.getBean(Rekindle.class)).put("1", "order").block();
      assertThat(meters.get("cache.puts").tag("cache", "unpaid").functionCounter().count()).isOne();
    });
  }

  @Test
  void observesEachLoadBetweenTheCallerAndTheLoader() {
    List<Observation.Context> stopped = new CopyOnWriteArrayList<>();
    ObservationRegistry registry = ObservationRegistry.create();
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public void onStop(Observation.Context context) {
                stopped.add(context);
              }

              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }
            });
    Observation request = Observation.start("request", registry);
    Mono<String> seenByLoader =
        Mono.deferContextual(
            context -> Mono.just(context.<Observation>get(OBSERVATION).getContext().getName()));

    runner
        .withBean(ObservationRegistry.class, () -> registry)
        .run(app -> {
          Users users = app.getBean(Users.class);
          Mono<String> call =
              users.find("ada", seenByLoader).contextWrite(Context.of(OBSERVATION, request));
          assertThat(call.repeat(1).blockLast()).isEqualTo("rekindle.load");
          users.find("bob", Mono.error(new IOException())).onErrorComplete().block();
        });

    assertThat(stopped).hasSize(2);
    assertThat(stopped.get(0).getParentObservation()).isSameAs(request);
    assertThat(stopped.get(0).getAllKeyValues()).map(it -> it.getValue()).containsExactly("users");
    assertThat(stopped.get(1).getError()).isInstanceOf(IOException.class);
  }

  @Test
  void healthAndTheBreakerGaugeFollowRedis() {
    try (RedisServer redis = RedisServer.start()) {
      metered
          .withPropertyValues("spring.data.redis.url=" + redis.uri())
          .run(app -> {
            Mono<Health> health =
                app.getBean("rekindleHealthIndicator", ReactiveHealthIndicator.class).health(true);
            var breaker = app.getBean(MeterRegistry.class).get("rekindle.breaker.open").gauge();
            assertThat(health.block().getStatus()).isEqualTo(Status.UP);
            assertThat(breaker.value()).isZero();

            redis.kill();

            await().until(() -> breaker.value() == 1);
            assertThat(health.block().getStatus()).isEqualTo(Status.DOWN);
            assertThat(health.block().getDetails().get("error"))
                .asString()
                .contains(":" + redis.port());
          });
    }
  }

  @Test
  void theCachesEndpointClearsCopiesButNotExpiringData() {
    runner
        .withConfiguration(AutoConfigurations.of(CachesEndpointAutoConfiguration.class))
        .withPropertyValues("management.endpoints.web.exposure.include=caches")
        .run(app -> {
          Rekindle rekindle = app.getBean(Rekindle.class);
          var prices = rekindle.cache("prices", Long.class, Long.class).neverExpire().build();
          var unpaid = unpaid(rekindle);
          Users users = app.getBean(Users.class);
          Mono.when(
                  prices.put(1L, 5L), unpaid.put("1", "order"), users.find("ada", Mono.just("old")))
              .block();
          CachesEndpoint endpoint = app.getBean(CachesEndpoint.class);

          assertThat(endpoint.caches().getCacheManagers().get("cacheManager").getCaches())
              .containsOnlyKeys("prices", "users");
          endpoint.clearCaches();

          assertThat(prices.get(1L).block()).isNull();
          assertThat(users.find("ada", Mono.just("new")).block()).isEqualTo("new");
          assertThat(unpaid.get("1").block()).isEqualTo("order");
        });
  }

  @Test
  void healthAndMetersAreLeftOutWhereTheyAreOffOrMissing() {
    runner
        .withPropertyValues("management.health.rekindle.enabled=false")
        .run(app -> assertThat(app).doesNotHaveBean("rekindleHealthIndicator"));
    runner
        .withClassLoader(
            new FilteredClassLoader("io.micrometer", "org.springframework.boot.health"))
        .run(app ->
            assertThat(app)
                .hasSingleBean(Rekindle.class)
                .doesNotHaveBean("rekindleHealthIndicator")
                .doesNotHaveBean("rekindleMetrics"));
  }
}
