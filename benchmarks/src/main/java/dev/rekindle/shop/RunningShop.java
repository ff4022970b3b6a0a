package dev.rekindle.shop;

import dev.rekindle.testing.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A Redis server and two instances of the shop, which share it and one database. */
final class RunningShop implements AutoCloseable {
  private final RedisServer redis = RedisServer.start();
  private final Fleet fleet = new Fleet();
  private final List<ConfigurableApplicationContext> instances = new ArrayList<>();

  /** Starts everything on free loopback ports, with settings such as {@code --shop.x=y}. */
  RunningShop(String... settings) {
    String database = "r2dbc:h2:mem:///" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    try {
      for (int i = 0; i < 2; i++) {
        instances.add(
            new SpringApplicationBuilder(ShopApplication.class)
                .properties(
                    "spring.config.location=classpath:/shop/",
                    "spring.data.redis.url=" + redis.uri(),
                    "spring.r2dbc.url=" + database,
                    "spring.sql.init.mode=" + (i == 0 ? "always" : "never"))
                .initializers(context -> share(context.getBeanFactory()))
                .run(settings));
        fleet.add(url(i));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** The instances have one stampede, as two at once would change the price under each other. */
  private void share(SingletonBeanRegistry beans) {
    beans.registerSingleton("fleet", fleet);
    if (!instances.isEmpty()) {
      beans.registerSingleton("stampede", bean(Stampede.class));
    }
  }

  String url(int instance) {
    return "http://127.0.0.1:"
        + instances.get(instance).getEnvironment().getRequiredProperty("local.server.port");
  }

  RedisServer redis() {
    return redis;
  }

  Fleet fleet() {
    return fleet;
  }

  /** Returns a bean of the first instance. */
  <T> T bean(Class<T> type) {
    return instances.getFirst().getBean(type);
  }

  @Override
  public void close() {
    instances.forEach(ConfigurableApplicationContext::close);
    redis.close();
  }
}
