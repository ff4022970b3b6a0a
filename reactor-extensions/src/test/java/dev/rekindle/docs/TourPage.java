package dev.rekindle.docs;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.Revalidation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The code in docs/tour.md. */
final class TourPage {
  record Product(long id, String brand, long version) {}

  interface Repository {
    Mono<Product> findById(long id);

    Mono<Long> versionOf(long id);

    Mono<Map<Long, Product>> findAll(Set<Long> ids);

    Mono<Product> save(Product product);
  }

  private final Repository repository;
  private final ReactiveCache<Long, Product> products;

  TourPage(Rekindle rekindle, Repository repository) {
    this.repository = repository;
    CacheBuilder<Long, Product> builder =
        rekindle.cache("products", Long.class, Product.class).ttl(Duration.ofMinutes(30));
    products = builder.build();
  }

  Mono<Product> find(long id) {
    return products.get(id, repository::findById);
  }

  Mono<Product> save(Product product) {
    return repository.save(product).delayUntil(saved -> products.invalidate(saved.id()));
  }

  void protect(CacheBuilder<Long, Product> builder) {
    builder.jitter(Duration.ofMinutes(5));
    builder.refreshAhead();
    builder.revalidator(this::revalidate);
    builder
        .staleIfError(Duration.ofHours(1))
        .softTimeout(Duration.ofMillis(200), Duration.ofMinutes(10));
    builder.cacheAbsent(Duration.ofMinutes(1)).maxConcurrentLoads(50);
    builder.nearCache(10_000);
    builder.tags((id, product) -> List.of(product.brand()));
  }

  Mono<Revalidation<Product>> revalidate(long id, Product cached) {
    return repository
        .versionOf(id)
        .filter(version -> version == cached.version())
        .map(same -> Revalidation.<Product>unchanged())
        .switchIfEmpty(repository.findById(id).map(Revalidation::changed))
        .defaultIfEmpty(Revalidation.gone());
  }

  Disposable warm(List<Long> bestSellers) {
    Disposable warming = products.keepWarm(bestSellers, repository::findById);
    return warming;
  }

  Mono<Void> bulk(List<Long> ids) {
    Mono<Map<Long, Product>> page = products.getAll(ids, repository::findAll);
    Mono<Void> forgotten = products.invalidateTag("acme");
    return page.then(forgotten);
  }
}
