package dev.rekindle.spring.test;

import java.util.Map;
import org.springframework.beans.factory.support.DefaultSingletonBeanRegistry;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** Points Rekindle and Spring Data Redis at a throw-away server, which ends with the context. */
final class Redirection {
  static final String DEV_SERVER = "rekindle.dev-server";

  private Redirection() {}

  static void apply(
      ConfigurableApplicationContext context,
      String beanName,
      AutoCloseable server,
      String host,
      int port) {
    String uri = "redis://" + host + ":" + port;
    Map<String, Object> properties =
        Map.ofEntries(
            Map.entry("rekindle.uri", uri),
            Map.entry(DEV_SERVER, false), // One server is enough.
            Map.entry("spring.data.redis.url", uri),
            Map.entry("spring.data.redis.host", host),
            Map.entry("spring.data.redis.port", port),
            Map.entry("spring.data.redis.ssl.enabled", false));
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource(beanName, properties));
    DefaultSingletonBeanRegistry beans = (DefaultSingletonBeanRegistry) context.getBeanFactory();
    beans.registerSingleton(beanName, server);
    // The first to be registered is the last to be destroyed.
    beans.registerDisposableBean(beanName, server::close);
  }
}
