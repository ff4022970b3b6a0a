package dev.rekindle.spring.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.OnExpiry;
import dev.rekindle.spring.RekindleCaches;
import dev.rekindle.spring.autoconfigure.RekindleAutoConfiguration;
import dev.rekindle.test.TestRedis;
import java.net.ConnectException;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.core.StringRedisTemplate;

@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.NONE,
    properties = {
      "spring.main.banner-mode=off",
      "rekindle.command-timeout=1m",
      "rekindle.uri=not a URI, and never used",
      "rekindle.dev-server=true"
    })
@AutoConfigureTestRedis
class SpringTestSupportTest {
  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({RekindleAutoConfiguration.class, DataRedisAutoConfiguration.class})
  static class Shop {
    final List<String> cancelled = new CopyOnWriteArrayList<>();

    @Bean
    static ExpiringCache<String, String> unpaid(RekindleCaches caches) {
      return caches
          .expiring("unpaid", String.class, String.class)
          .ttl(Duration.ofMinutes(30))
          .build();
    }

    @OnExpiry("unpaid")
    public void cancel(Expiration<String, String> event) {
      cancelled.add(event.key());
    }
  }

  @Autowired TestRedis redis;
  @Autowired Shop shop;
  @Autowired ExpiringCache<String, String> unpaid;
  @Autowired StringRedisTemplate template;

  @RepeatedTest(2)
  void theApplicationRunsOnAnEmptyServerWhoseTimeMoves() {
    assertThat(template.opsForValue().increment("visits")).isOne();
    shop.cancelled.clear();
    unpaid.put("order", "unpaid").block();
    assertThat(template.keys("unpaid*order")).hasSize(1);

    redis.advance(Duration.ofMinutes(29));
    assertThat(shop.cancelled).isEmpty();
    redis.advance(Duration.ofMinutes(1));
    assertThat(shop.cancelled).containsExactly("order");
  }

  @Test
  void theDevelopmentSettingStartsAServerThatEndsWithTheApplication() {
    URI server;
    try (ConfigurableApplicationContext app =
        new SpringApplicationBuilder(Shop.class)
            .web(WebApplicationType.NONE)
            .run(
                "--rekindle.dev-server=true",
                "--rekindle.command-timeout=1m",
                "--spring.main.banner-mode=off")) {
      server = URI.create(app.getEnvironment().getRequiredProperty("rekindle.uri"));
      app.getBean(Rekindle.class)
          .cache("c", String.class, String.class)
          .neverExpire()
          .build()
          .put("a", "v")
          .block();

      assertThat(app.getBean(StringRedisTemplate.class).hasKey("c:a")).isTrue();
      assertThat(app.getBeanNamesForType(TestRedis.class)).isEmpty();
    }

    assertThatThrownBy(() -> new Socket(server.getHost(), server.getPort()).close())
        .isInstanceOf(ConnectException.class);
  }
}
