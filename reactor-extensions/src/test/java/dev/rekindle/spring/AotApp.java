package dev.rekindle.spring;

import dev.rekindle.spring.autoconfigure.RekindleAutoConfiguration;
import org.springframework.aot.AotDetector;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/**
 * What {@link AotTest} processes and runs. Boot cannot find the generated code of a nested class.
 */
@Configuration(proxyBeanMethods = false)
@Import({
  AdviceOrderTest.Trace.class,
  AdviceOrderTest.Vault.class,
  AdviceOrderTest.Transactions.class,
  Apps.Caching.class
})
@ImportAutoConfiguration(RekindleAutoConfiguration.class)
public class AotApp {
  public static void main(String[] args) {
    try (var app =
        new SpringApplicationBuilder(AotApp.class).web(WebApplicationType.NONE).run(args)) {
      app.getBean(AdviceOrderTest.Vault.class).secret();
      app.getBean(AdviceOrderTest.Vault.class).secret();
      System.out.println("generated: " + AotDetector.useGeneratedArtifacts());
      System.out.println("calls: " + app.getBean(AdviceOrderTest.Trace.class).steps);
      System.out.println(app.getBean(CacheManager.class).getClass().getSimpleName());
    }
  }
}
