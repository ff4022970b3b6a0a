package dev.rekindle.spring.test;

import dev.rekindle.test.TestRedis;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/** Does what {@link AutoConfigureTestRedis} says. */
final class TestRedisSetup implements ContextCustomizerFactory, AfterEachCallback {
  @Override
  public ContextCustomizer createContextCustomizer(
      Class<?> test, List<ContextConfigurationAttributes> attributes) {
    return new Starter();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    SpringExtension.getApplicationContext(context).getBean(TestRedis.class).reset();
  }

  /** All are equal, so that tests can share a context. */
  private record Starter() implements ContextCustomizer {
    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      TestRedis redis = TestRedis.start();
      Redirection.apply(context, "rekindleTestRedis", redis, redis.host(), redis.port());
    }
  }
}
