package dev.rekindle.docs;

import static dev.rekindle.operators.CacheOperators.cached;
import static dev.rekindle.operators.CacheOperators.cachedList;
import static dev.rekindle.operators.CacheOperators.enrich;
import static dev.rekindle.operators.CacheOperators.invalidating;
import static dev.rekindle.operators.CacheOperators.invalidatingWith;
import static dev.rekindle.operators.CacheOperators.writeThrough;

import dev.rekindle.ReactiveCache;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The examples of docs/operators.md. */
abstract class OperatorsPage {
  record Product(long id) {}

  record Line(long productId) {}

  record Row(Line line, Optional<Product> product) {}

  interface Repository {
    Mono<Product> findById(long id);

    Flux<Product> findByBrand(String brand);

    Mono<Map<Long, Product>> findAll(Set<Long> ids);

    Mono<Product> save(Product product);

    Mono<Void> deleteById(long id);

    Mono<Long> reprice(String brand);
  }

  Repository repository;
  ReactiveCache<Long, Product> products;
  ReactiveCache<String, List<Product>> brands;

  Mono<Product> find(long id) {
    return repository.findById(id).transform(cached(products, id));
  }

  Flux<Product> ofBrand(String brand) {
    return repository.findByBrand(brand).transform(cachedList(brands, brand));
  }

  Mono<Product> save(Product product) {
    return repository.save(product).transform(writeThrough(products, product.id()));
  }

  Mono<Void> delete(long id) {
    return repository.deleteById(id).transform(invalidating(products, id));
  }

  Mono<Long> reprice(String brand) {
    return repository
        .reprice(brand)
        .transform(invalidatingWith(products, products.invalidateTag(brand)));
  }

  Flux<Row> rows(Flux<Line> lines) {
    return lines.transform(enrich(products, Line::productId, repository::findAll, Row::new));
  }
}
