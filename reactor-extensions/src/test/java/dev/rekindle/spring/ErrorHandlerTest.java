package dev.rekindle.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import reactor.core.publisher.Mono;

/** What a {@code CacheErrorHandler} hears, also of the failures that no caller sees. */
class ErrorHandlerTest {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  /** Rethrows, as Spring's default handler does. */
  private final class Recording extends SimpleCacheErrorHandler {
    @Override
    public void handleCacheGetError(RuntimeException error, Cache cache, Object key) {
      heard.add("get " + cache.getName() + " " + key + " " + error.getClass().getSimpleName());
      throw error;
    }

    @Override
    public void handleCachePutError(RuntimeException error, Cache cache, Object key, Object value) {
      heard.add("put " + key + " " + value);
      throw error;
    }
  }

  private ApplicationContextRunner runner(String uri) {
    return Apps.runner(Bodies.class)
        .withPropertyValues("rekindle.uri=" + uri)
        .withBean(
            CachingConfigurer.class,
            () ->
                new CachingConfigurer() {
                  @Override
                  public CacheErrorHandler errorHandler() {
                    return new Recording();
                  }
                });
  }

  @Test
  void anOutageIsReportedOnceForEachCallAndFailsNone() {
    try (Port dead = Port.reserve()) {
      runner("redis://127.0.0.1:" + dead.number())
          .run(app -> {
            Bodies bodies = app.getBean(Bodies.class);

            assertThat(bodies.find(1, () -> "a")).isEqualTo("a");
            assertThat(bodies.findReactively(2, Mono.just("b")).block()).isEqualTo("b");
            assertThat(bodies.findLater(3, () -> completedFuture("c")).get()).isEqualTo("c");
            assertThat(heard)
                .containsExactly(
                    "get texts 1 RedisUnavailableException",
                    "get texts 2 RedisUnavailableException",
                    "get texts 3 RedisUnavailableException");
          });
    }
  }

  @Test
  void theHandlerDecidesForACacheThatFailsClosed() {
    try (Port dead = Port.reserve()) {
      runner("redis://127.0.0.1:" + dead.number())
          .withPropertyValues("rekindle.defaults.fail-closed=true")
          .run(app -> {
            assertThatThrownBy(() -> app.getBean(Bodies.class).find(1, () -> "a"))
                .isInstanceOf(RedisUnavailableException.class);
            assertThat(heard).containsExactly("get texts 1 RedisUnavailableException");
          });
    }
  }

  @Test
  void anOutageThatBeginsDuringTheMethodIsAFailedPut() {
    RedisServer redis = RedisServer.start();
    try (redis) {
      runner(redis.uri())
          .withPropertyValues("rekindle.command-timeout=5s")
          .run(app -> {
            String result =
                app.getBean(Bodies.class)
                    .find(
                        1,
                        () -> {
                          redis.kill();
                          return "loaded";
                        });

            assertThat(result).isEqualTo("loaded");
            assertThat(heard).containsExactly("put 1 loaded");
          });
    }
  }

  @Test
  void aResultThatCannotBeKeptEvictsTheOldOneAndIsReturned() {
    runner(RedisServer.shared().uri())
        .withPropertyValues("rekindle.defaults.max-value-size=100B")
        .run(app -> {
          Bodies bodies = app.getBean(Bodies.class);
          String large = "x".repeat(200);
          bodies.save(1, () -> "old");

          assertThat(bodies.save(1, () -> large)).isEqualTo(large);
          assertThat(bodies.find(1, () -> "fresh")).isEqualTo("fresh");
        });
  }
}
