package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.spring.autoconfigure.RekindleAutoConfiguration;
import dev.rekindle.testing.RedisServer;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;

/** Small applications on the shared Redis, each under a key prefix of its own. */
final class Apps {
  private Apps() {}

  @Configuration(proxyBeanMethods = false)
  @EnableCaching(proxyTargetClass = true)
  @AutoConfigurationPackage
  static class Caching {}

  record Product(long id, String name) {}

  static String newPrefix() {
    return UUID.randomUUID() + ":";
  }

  private static String[] properties(String prefix) {
    return new String[] {
      "spring.data.redis.url=" + RedisServer.shared().uri(),
      "spring.data.redis.timeout=1m",
      "spring.data.redis.connect-timeout=1m",
      "rekindle.key-prefix=" + prefix
    };
  }

  static ApplicationContextRunner runner(Class<?>... beans) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RekindleAutoConfiguration.class))
        .withPropertyValues(properties(newPrefix()))
        .withUserConfiguration(Caching.class)
        .withUserConfiguration(beans);
  }

  /** Starts an application that outlives one test. Those with one prefix share their caches. */
  static AnnotationConfigApplicationContext start(String prefix, Class<?>... beans) {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    TestPropertyValues.of(properties(prefix)).applyTo(context);
    Stream.of(beans).forEach(context::register);
    context.register(Caching.class, RekindleAutoConfiguration.class);
    context.refresh();
    return context;
  }

  static void assertRefused(ApplicationContextRunner runner, String... reasons) {
    runner.run(context -> {
      assertThat(context).hasFailed();
      assertThat(messages(context.getStartupFailure())).contains(reasons);
    });
  }

  static String messages(Throwable error) {
    return error == null ? "" : error.getMessage() + "\n" + messages(error.getCause());
  }
}
