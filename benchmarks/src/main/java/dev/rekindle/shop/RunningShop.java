package dev.rekindle.shop;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Two instances of the shop, which share a Redis server and one database. */
final class RunningShop implements AutoCloseable {
  private final InstantSource clock;
  private final Fleet fleet = new Fleet();
  private final List<ConfigurableApplicationContext> instances = new ArrayList<>();

  /** Starts them on free loopback ports, with settings such as {@code --shop.x=y}. */
  RunningShop(String redisUri, InstantSource clock, String... settings) {
    this.clock = clock;
    String database = "r2dbc:h2:mem:///" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    try {
      for (int i = 0; i < 2; i++) {
        instances.add(
            new SpringApplicationBuilder(ShopApplication.class)
                .properties(
                    "spring.config.location=classpath:/shop/",
                    "spring.data.redis.url=" + redisUri,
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
    beans.registerSingleton("clock", clock);
    if (!instances.isEmpty()) {
      beans.registerSingleton("stampede", bean(Stampede.class));
    }
  }

  String url(int instance) {
    return "http://127.0.0.1:"
        + instances.get(instance).getEnvironment().getRequiredProperty("local.server.port");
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
  }
}
