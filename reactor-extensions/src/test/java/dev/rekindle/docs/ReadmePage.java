package dev.rekindle.docs;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import reactor.core.publisher.Mono;

/** The code in README.md. */
final class ReadmePage {
  record Product(long id) {}

  record Order(String id) {}

  interface Repository {
    Mono<Product> findById(long id);
  }

  interface Orders {
    Mono<Void> cancel(Order order);
  }

  private ReadmePage() {}

  static Mono<Product> example(Repository repository, Orders orders) {
    Rekindle rekindle = Rekindle.connect("redis://127.0.0.1:6379");
    Duration ttl = Duration.ofMinutes(30);

    ReactiveCache<Long, Product> products =
        rekindle.cache("products", Long.class, Product.class).ttl(ttl).build();
    Mono<Product> product = products.get(42L, repository::findById); // one load per miss

    ExpiringCache<String, Order> unpaid =
        rekindle.cache("unpaid", String.class, Order.class).ttl(ttl).reliableExpiry().build();
    unpaid.onExpiry(event -> orders.cancel(event.value())); // retried until it succeeds
    return product;
  }
}
