package dev.rekindle.shop;

import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the live page reads and triggers. */
@RestController
class LiveController {
  private static final int LATEST_ORDERS = 100;

  /**
   * Running totals for the whole fleet at {@code time}, in milliseconds since the epoch.
   *
   * @param orders the latest of any customer
   * @param ownOrders the latest of the customer who watches
   */
  record Snapshot(
      long time,
      int instances,
      long hits,
      long misses,
      long queries,
      long stampedes,
      OrderTable.Totals totals,
      List<Order> orders,
      List<Order> ownOrders) {}

  private final Fleet fleet;
  private final ProductTable products;
  private final OrderTable orders;
  private final Stampede stampede;
  private final InstantSource clock;

  LiveController(
      Fleet fleet,
      ProductTable products,
      OrderTable orders,
      Stampede stampede,
      InstantSource clock) {
    this.clock = clock;
    this.fleet = fleet;
    this.products = products;
    this.orders = orders;
    this.stampede = stampede;
  }

  @GetMapping(path = "/live", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
  Flux<Snapshot> live(@RequestParam(defaultValue = ShopController.GUEST) UUID customer) {
    return Flux.interval(Duration.ZERO, Duration.ofMillis(500))
        .onBackpressureDrop()
        .concatMap(_ -> snapshot(customer), 0);
  }

  @PostMapping("/stampede")
  Mono<Stampede.Result> stampede() {
    return stampede.run();
  }

  private Mono<Snapshot> snapshot(UUID customer) {
    return Mono.zip(
            fleet.lookups("hit"),
            fleet.lookups("miss"),
            products.queries(),
            orders.totals(),
            orders.latest(LATEST_ORDERS).collectList(),
            orders.latestOf(customer, LATEST_ORDERS).collectList())
        .map(all ->
            new Snapshot(
                clock.millis(),
                fleet.size(),
                all.getT1(),
                all.getT2(),
                all.getT3(),
                stampede.started(),
                all.getT4(),
                all.getT5(),
                all.getT6()));
  }
}
