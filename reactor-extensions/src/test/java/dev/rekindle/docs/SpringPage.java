package dev.rekindle.docs;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.spring.CacheEntry;
import dev.rekindle.spring.CacheEvictTagged;
import dev.rekindle.spring.CacheableEach;
import dev.rekindle.spring.OnExpiry;
import dev.rekindle.spring.RekindleCaches;
import java.time.Instant;
import java.util.List;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The examples of docs/spring.md. */
abstract class SpringPage {
  record Product(long id, String brand) {}

  record Order(String id) {}

  record Quote(Instant validUntil) {}

  interface Pricing {
    Mono<Quote> quote(String brand, String country);

    Mono<Void> update(String brand);
  }

  interface Repository {
    Flux<Product> findAllById(List<Long> ids);

    Mono<Product> findById(long id);

    Mono<Product> save(Product product);
  }

  interface Orders {
    Mono<Void> cancelIfUnpaid(Order order);
  }

  Repository repository;
  Orders orders;
  Pricing pricing;

  @Cacheable("products")
  public Mono<Product> find(long id) {
    return repository.findById(id);
  }

  @CacheEvict(cacheNames = "products", key = "#product.id")
  public Mono<Product> save(Product product) {
    return repository.save(product);
  }

  @Cacheable("quotes")
  @CacheEntry(ttl = "#result.validUntil", tags = "'brand:' + #brand")
  public Mono<Quote> quote(String brand, String country) {
    return pricing.quote(brand, country);
  }

  @CacheEvictTagged(cacheNames = "quotes", tags = "'brand:' + #brand")
  public Mono<Void> reprice(String brand) {
    return pricing.update(brand);
  }

  @CacheableEach(cacheNames = "products", id = "#result.id")
  public Flux<Product> findAll(List<Long> ids) {
    return repository.findAllById(ids);
  }

  @Bean
  TaskDecorator rekindleTaskDecorator() {
    return new ContextPropagatingTaskDecorator();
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
