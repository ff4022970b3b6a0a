package example.plain;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.operators.CacheOperators;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** Uses the cache and its operators, without Spring. The arguments are a URI and a key prefix. */
public final class Main {
  record Sku(String code) {}

  record Product(String name) {}

  public static void main(String[] args) {
    Duration patience = Duration.ofMinutes(1);
    try (Rekindle rekindle =
        Rekindle.builder()
            .uri(args[0])
            .keyPrefix(args[1])
            .connectTimeout(patience)
            .commandTimeout(patience)
            .connect()) {
      Sku sku = new Sku("k-1");
      ReactiveCache<Sku, Product> products =
          rekindle.cache("products", Sku.class, Product.class).neverExpire().nearCache(10).build();
      for (String name : new String[] {"kettle", "loaded again"}) {
        Mono<Product> source = Mono.just(new Product(name));
        System.out.println(source.transform(CacheOperators.cached(products, sku)).block());
      }

      ExpiringCache<Sku, Product> held =
          rekindle.cache("held", Sku.class, Product.class).ttl(patience).reliableExpiry().build();
      CompletableFuture<Product> expired = new CompletableFuture<>();
      held.put(sku, new Product("lantern"), Instant.EPOCH).block();
      held.onExpiry(event -> Mono.fromRunnable(() -> expired.complete(event.value())));
      System.out.println(expired.join());
    }
  }
}
