package example.boot;

import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** Calls a cached method twice. The arguments are Spring's properties. */
@EnableAutoConfiguration
@EnableCaching
public class Main {
  public record Product(int load) {}

  public static class Catalog {
    private final AtomicInteger loads = new AtomicInteger();

    @Cacheable(cacheNames = "products", key = "#p0")
    public Mono<Product> find(long id) {
      return Mono.fromSupplier(() -> new Product(loads.incrementAndGet()));
    }
  }

  @Bean
  Catalog catalog() {
    return new Catalog();
  }

  public static void main(String[] args) {
    try (var context = SpringApplication.run(Main.class, args)) {
      System.out.println(context.getBean(CacheManager.class).getClass().getModule());
      System.out.println(context.getBean(Catalog.class).find(7).block());
      System.out.println(context.getBean(Catalog.class).find(7).block());
    }
  }
}
