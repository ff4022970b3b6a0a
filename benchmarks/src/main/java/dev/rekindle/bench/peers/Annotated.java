package dev.rekindle.bench.peers;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import reactor.core.publisher.Mono;

/** A Spring application with one cached bean, which is the same for every contender. */
public final class Annotated {
  private static final String CACHE = "itemsz";

  /** Which method is called, and whether its cache is also kept in the JVM. */
  public enum Mode {
    PLAIN,
    SYNC,
    NEAR
  }

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final Mode mode;

  private Annotated(Mode mode, Lookup database) {
    this.mode = mode;
    context.register(Caching.class);
    context.registerBean(Products.class, () -> new Products(database));
  }

  static Annotated on(CacheManager manager, Mode mode, Lookup database) {
    Annotated application = new Annotated(mode, database);
    application.context.registerBean(CacheManager.class, () -> manager);
    application.context.refresh();
    return application;
  }

  /** Leaves the set-up to Spring Boot, as an application would, meters included. */
  static Annotated onRekindle(Address address, Mode mode, Lookup database) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("rekindle.uri", address.uri());
    settings.put("rekindle.defaults.ttl", Client.TTL.toString());
    settings.put("spring.sql.init.mode", "never");
    if (mode == Mode.NEAR) {
      settings.put("rekindle.defaults.near-cache", Client.NEAR_ENTRIES);
    }
    Annotated application = new Annotated(mode, database);
    application
        .context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("bench", settings));
    application.context.register(Boot.class);
    application.context.refresh();
    return application;
  }

  Lookup lookup() {
    Products products = context.getBean(Products.class);
    return mode == Mode.SYNC ? products::findOnce : products::find;
  }

  LongFunction<@Nullable Item> blocking() {
    return context.getBean(Products.class)::findNow;
  }

  void close() {
    context.close();
  }

  @EnableCaching
  static class Caching {}

  @EnableAutoConfiguration
  static class Boot {}

  /** The cached bean. */
  public static class Products {
    private final Lookup database;

    Products(Lookup database) {
      this.database = database;
    }

    @Cacheable(CACHE)
    public Mono<Item> find(Long id) {
      return database.apply(id);
    }

    @Cacheable(CACHE)
    public @Nullable Item findNow(Long id) {
      return database.apply(id).block();
    }

    @Cacheable(cacheNames = CACHE, sync = true)
    public Mono<Item> findOnce(Long id) {
      return database.apply(id);
    }
  }
}
