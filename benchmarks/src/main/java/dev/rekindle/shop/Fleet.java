package dev.rekindle.shop;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;
import tools.jackson.databind.JsonNode;

/** The shop's instances as a load balancer sees them: each request goes to the next one. */
final class Fleet {
  private final List<WebClient> instances = new CopyOnWriteArrayList<>();
  private final AtomicInteger turn = new AtomicInteger();

  // HTTP/2 carries a thousand concurrent requests without a thousand sockets.
  private final HttpClient http =
      HttpClient.create(ConnectionProvider.builder("fleet").pendingAcquireMaxCount(10_000).build())
          .protocol(HttpProtocol.H2C)
          .responseTimeout(Duration.ofMinutes(1));

  void add(String url) {
    instances.add(
        WebClient.builder()
            .baseUrl(url)
            .clientConnector(new ReactorClientHttpConnector(http))
            .build());
  }

  int size() {
    return instances.size();
  }

  Mono<Product> product(long id) {
    return next().get().uri("/products/{id}", id).retrieve().bodyToMono(Product.class);
  }

  Mono<Order> order(long product) {
    return next().post().uri("/orders?product={id}", product).retrieve().bodyToMono(Order.class);
  }

  /** Completes empty if the order was cancelled first. */
  Mono<Order> pay(Order order) {
    return next()
        .post()
        .uri("/orders/{id}/payment", order.id())
        .retrieve()
        .bodyToMono(Order.class)
        .onErrorComplete(WebClientResponseException.Conflict.class);
  }

  /** Sums the product cache's {@code hit} or {@code miss} meter over all instances. */
  Mono<Long> lookups(String result) {
    return Flux.fromIterable(instances)
        .flatMap(instance ->
            instance
                .get()
                .uri("/actuator/metrics/cache.gets?tag=cache:products&tag=result:" + result)
                .retrieve()
                .bodyToMono(JsonNode.class)
                // An instance has no meter until it has used the cache.
                .onErrorComplete(WebClientResponseException.NotFound.class))
        .map(meter -> meter.at("/measurements/0/value").asLong())
        .reduce(0L, Long::sum);
  }

  private WebClient next() {
    return instances.get(Math.floorMod(turn.getAndIncrement(), instances.size()));
  }
}
