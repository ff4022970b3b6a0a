package dev.rekindle.shop;

import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

/** Product lookups, cached with Spring's own annotations. */
@Service
class Catalog {
  private final ProductTable table;

  Catalog(ProductTable table) {
    this.table = table;
  }

  /** However many requests miss a product, on however many instances, one of them queries it. */
  @Cacheable("products")
  public Mono<Product> find(long id) {
    return table.find(id);
  }

  /** Once this completes no instance returns the old price, even if it was loading it. */
  @CacheEvict(cacheNames = "products", key = "#id")
  public Mono<Boolean> reprice(long id, int cents) {
    return table.reprice(id, cents);
  }
}
