package dev.rekindle.spring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.spring.Apps.Product;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.core.io.DescriptiveResource;

class ValueSettingsTest {
  static class Source {
    @Cacheable(cacheNames = "products", key = "1")
    public Product product(String name) {
      return new Product(1, name);
    }

    @Cacheable(cacheNames = "anything", key = "1")
    public Object anything(Supplier<Object> body) {
      return body.get();
    }
  }

  @AutoConfigurationPackage(basePackageClasses = DescriptiveResource.class)
  static class ApplicationOfResources {}

  private static void assertSecondCallGets(Class<?> type, ApplicationContextRunner runner) {
    runner.run(context -> {
      Source source = context.getBean(Source.class);

      assertThat(source.anything(() -> new DescriptiveResource("any")))
          .isInstanceOf(DescriptiveResource.class);
      assertThat(source.anything(() -> "loaded again")).isInstanceOf(type);
    });
  }

  @Test
  void theApplicationsOwnPackagesAreAllowedAndAPropertyAddsMore() {
    assertSecondCallGets(String.class, Apps.runner(Source.class));
    assertSecondCallGets(
        DescriptiveResource.class, Apps.runner(Source.class, ApplicationOfResources.class));
    assertSecondCallGets(
        DescriptiveResource.class,
        Apps.runner(Source.class)
            .withPropertyValues(
                "rekindle.allowed-packages=com.example,org.springframework.core.io"));
  }

  @Test
  void onePropertyChangesTheCodecOfEveryCache() {
    String prefix = Apps.newPrefix();
    Apps.runner(Source.class)
        .withPropertyValues("rekindle.codec=json", "rekindle.key-prefix=" + prefix)
        .run(context -> {
          context.getBean(Source.class).product("lamp");
          ExpiringCache<String, Product> unpaid =
              context
                  .getBean(RekindleCaches.class)
                  .expiring("unpaid", String.class, Product.class)
                  .ttl(Duration.ofHours(1))
                  .build();
          unpaid.put("1", new Product(2, "rug")).block();

          assertThat(stored(prefix + "products")).endsWith("{\"id\":1,\"name\":\"lamp\"}");
          assertThat(stored(prefix + "unpaid")).endsWith("{\"id\":2,\"name\":\"rug\"}");
        });
  }

  @Test
  void aPropertyTurnsOnCompression() {
    String prefix = Apps.newPrefix();
    String name = "lamp".repeat(5_000);
    Apps.runner(Source.class)
        .withPropertyValues("rekindle.defaults.compress-above=1KB", "rekindle.key-prefix=" + prefix)
        .run(context -> {
          context.getBean(Source.class).product(name);

          assertThat(stored(prefix + "products")).hasSizeLessThan(1_000);
          assertThat(context.getBean(Source.class).product("miss").name()).isEqualTo(name);
        });
  }

  private static String stored(String cache) {
    RedisServer redis = RedisServer.shared();
    String key = redis.commands().keys(cache + "*:1").getFirst();
    return new String(redis.binary().get(key.getBytes(ISO_8859_1)), ISO_8859_1);
  }
}
