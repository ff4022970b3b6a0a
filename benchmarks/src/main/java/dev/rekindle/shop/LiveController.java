package dev.rekindle.shop;

import java.time.Duration;
import java.util.List;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the live page reads and triggers. */
@RestController
class LiveController {
  /** Running totals for the whole fleet at {@code time}, in milliseconds since the epoch. */
  record Snapshot(
      long time,
      int instances,
      long hits,
      long misses,
      long queries,
      OrderTable.Totals totals,
      List<Order> orders) {}

  private final Fleet fleet;
  private final ProductTable products;
  private final OrderTable orders;
  private final Stampede stampede;

  LiveController(Fleet fleet, ProductTable products, OrderTable orders, Stampede stampede) {
    this.fleet = fleet;
    this.products = products;
    this.orders = orders;
    this.stampede = stampede;
  }

  @GetMapping(path = "/live", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
  Flux<Snapshot> live() {
    return Flux.interval(Duration.ZERO, Duration.ofMillis(500))
        .onBackpressureDrop()
        .concatMap(tick -> snapshot(), 0);
  }

  @PostMapping("/stampede")
  Mono<Stampede.Result> stampede() {
    return stampede.run();
  }

  private Mono<Snapshot> snapshot() {
    return Mono.zip(
            fleet.lookups("hit"),
            fleet.lookups("miss"),
            products.queries(),
            orders.totals(),
            orders.latest(100).collectList())
        .map(all ->
            new Snapshot(
                System.currentTimeMillis(),
                fleet.size(),
                all.getT1(),
                all.getT2(),
                all.getT3(),
                all.getT4(),
                all.getT5()));
  }
}
