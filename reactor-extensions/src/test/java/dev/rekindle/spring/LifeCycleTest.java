package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;

/** When Rekindle connects and closes. */
class LifeCycleTest {
  public static class Sessions {
    @Cacheable("sessions")
    public String open(String id) {
      return id;
    }

    @CacheEvict("sessions")
    public void close(String id) {}
  }

  static class Janitor implements DisposableBean {
    private final Sessions sessions;

    Janitor(Sessions sessions) {
      this.sessions = sessions;
    }

    @Override
    public void destroy() {
      sessions.close("mine");
    }
  }

  @Test
  void aBeanCanEvictWhileItIsDestroyed() {
    String prefix = Apps.newPrefix();
    try (var app = Apps.start(prefix, Sessions.class, Janitor.class)) {
      app.getBean(Sessions.class).open("mine");
      app.getBean(Sessions.class).open("yours");
    }

    assertThat(RedisServer.shared().commands().keys(prefix + "sessions:*"))
        .containsExactly(prefix + "sessions:yours");
  }

  @Test
  void underAnotherCacheManagerNothingConnectsUntilTheApplicationAsks() {
    try (RedisServer redis = RedisServer.start()) {
      Apps.runner(Sessions.class)
          .withConfiguration(
              AutoConfigurations.of(CacheAutoConfiguration.class, MetricsAutoConfiguration.class))
          .withBean(SimpleMeterRegistry.class)
          .withPropertyValues("spring.cache.type=none", "spring.data.redis.url=" + redis.uri())
          .run(app -> {
            ReactiveHealthIndicator health = app.getBean(ReactiveHealthIndicator.class);
            app.getBean(Sessions.class).open("mine");
            assertThat(health.health().block().getStatus()).isEqualTo(Status.UNKNOWN);
            assertThat(app.getBeanFactory().containsSingleton("rekindle")).isFalse();
            assertThat(redis.commands().clientList()).doesNotContain("name=rekindle");

            app.getBean(Rekindle.class);

            assertThat(health.health().block().getStatus()).isEqualTo(Status.UP);
            assertThat(
                    app.getBean(MeterRegistry.class).get("rekindle.breaker.open").gauge().value())
                .isZero();
          });
    }
  }
}
