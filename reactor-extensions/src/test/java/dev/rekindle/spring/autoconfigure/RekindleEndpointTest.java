package dev.rekindle.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.ExpiringCache;
import dev.rekindle.HandlerOptions;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The shop's tests call the endpoint over HTTP. */
class RekindleEndpointTest {
  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RekindleAutoConfiguration.class))
          .withPropertyValues(
              "rekindle.uri=" + RedisServer.shared().uri(),
              "rekindle.command-timeout=1m",
              "rekindle.key-prefix=" + UUID.randomUUID() + ":");

  private final ApplicationContextRunner exposed =
      runner.withPropertyValues("management.endpoints.web.exposure.include=rekindle");

  @Test
  void itExistsOnlyIfItIsExposedAndAccessible() {
    runner.run(app -> assertThat(app).doesNotHaveBean(RekindleEndpoint.class));
    exposed
        .withPropertyValues("management.endpoint.rekindle.access=NONE")
        .run(app -> assertThat(app).doesNotHaveBean(RekindleEndpoint.class));
  }

  @EnableCaching
  @CacheConfig(cacheNames = "vets")
  static class Vets {
    @Cacheable(key = "'all'")
    public List<String> names() {
      return List.of("Carter");
    }

    @Cacheable(key = "'count'")
    public int count() {
      return 1;
    }
  }

  @Test
  void theEntriesOfEveryMethodOfACacheAreExplained() {
    exposed
        .withUserConfiguration(Vets.class)
        .withPropertyValues("rekindle.caches.vets.schema-version=3")
        .run(app -> {
          RekindleEndpoint endpoint = app.getBean(RekindleEndpoint.class);
          app.getBean(Vets.class).names();
          app.getBean(Vets.class).count();

          assertThat(List.of("all", "count"))
              .allSatisfy(key ->
                  assertThat(endpoint.cache("vets", key).getBody().toString())
                      .contains("state=FRESH"));
          assertThat(endpoint.cache("vets", null).getBody().toString())
              .contains("schemaVersion=3,");
        });
  }

  @Test
  void whatCannotBeAnsweredHasAStatusOfItsOwn() {
    try (RedisServer server = RedisServer.start()) {
      exposed
          .withUserConfiguration(Vets.class)
          .withPropertyValues("rekindle.uri=" + server.uri(), "rekindle.command-timeout=1s")
          .run(app -> {
            RekindleEndpoint endpoint = app.getBean(RekindleEndpoint.class);
            assertThat(endpoint.cache("pets", null).getStatus()).isEqualTo(404);
            assertThat(endpoint.requeue("vets", null, null).getStatus()).isEqualTo(404);
            assertThat(endpoint.cache("vets", "k".repeat(5000)).getStatus()).isEqualTo(400);

            server.kill();

            assertThat(endpoint.cache("vets", "all").getStatus()).isEqualTo(503);
          });
    }
  }

  @Test
  void deadLettersAreListedWithoutValuesAndCanBeRequeued() {
    exposed.run(app -> {
      RekindleEndpoint endpoint = app.getBean(RekindleEndpoint.class);
      ExpiringCache<String, String> unpaid =
          app.getBean(Rekindle.class)
              .cache("unpaid", String.class, String.class)
              .ttl(Duration.ofMillis(1))
              .reliableExpiry()
              .build();
      Disposable handler =
          unpaid.onExpiry(
              _ -> Mono.error(new IOException()), HandlerOptions.defaults().withMaxAttempts(1));
      unpaid.put("order-7", "secret").block();
      await().until(() -> unpaid.expiryStats().block().deadLetters() == 1);
      handler.dispose();

      assertThat(endpoint.cache("unpaid", null).getBody().toString())
          .contains("key=order-7", "reason=java.io.IOException", "deadLetters=1")
          .doesNotContain("secret");
      assertThat(endpoint.requeue("unpaid", "mail", null).getBody())
          .isEqualTo(Map.of("requeued", 0L));
      assertThat(endpoint.requeue("unpaid", null, "abandoned").getBody())
          .isEqualTo(Map.of("requeued", 0L));
      assertThat(endpoint.requeue("unpaid", "no name", null).getStatus()).isEqualTo(400);
      assertThat(endpoint.requeue("unpaid", null, null).getBody())
          .isEqualTo(Map.of("requeued", 1L));
      assertThat(unpaid.expiryStats().block().deadLetters()).isZero();
    });
  }
}
