package dev.rekindle.docs;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.OnExpiry;
import dev.rekindle.spring.RekindleCaches;
import java.util.List;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** The examples of docs/spring.md. */
abstract class SpringPage {
  record Product(long id, String brand) {}

  record Order(String id) {}

  interface Repository {
    Mono<Product> findById(long id);

    Mono<Product> save(Product product);
  }

  interface Orders {
    Mono<Void> cancelIfUnpaid(Order order);
  }

  Repository repository;
  Orders orders;

  @Cacheable("products")
  public Mono<Product> find(long id) {
    return repository.findById(id);
  }

  @CacheEvict(cacheNames = "products", key = "#product.id")
  public Mono<Product> save(Product product) {
    return repository.save(product);
  }

  @Bean
  ReactiveCache<Long, Product> productCache(RekindleCaches caches) {
    return caches
        .cache("products", Long.class, Product.class)
        .tags((id, product) -> List.of(product.brand()))
        .build();
  }

  @Bean
  ExpiringCache<String, Order> unpaidOrders(RekindleCaches caches) {
    return caches.expiring("unpaid", String.class, Order.class).build();
  }

  @OnExpiry("unpaid")
  public Mono<Void> cancel(Expiration<String, Order> event) {
    return orders.cancelIfUnpaid(event.value());
  }
}
