package dev.rekindle.shop;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Background customers, so that the live page has something to plot. */
final class Shoppers {
  private Shoppers() {}

  /** Starts browsing and ordering, and pays about half of the orders. */
  static Disposable start(Fleet fleet) {
    return Flux.merge(
            every(Duration.ofMillis(20), () -> fleet.product(anyProduct())),
            every(
                Duration.ofMillis(930),
                () ->
                    fleet
                        .order(anyProduct())
                        .filter(_ -> ThreadLocalRandom.current().nextBoolean())
                        .delayElement(Duration.ofSeconds(1))
                        .flatMap(fleet::pay)))
        .subscribe();
  }

  /** A shopper whose request fails just leaves; the instance that failed has logged why. */
  private static Flux<Void> every(Duration period, Supplier<Mono<?>> visit) {
    return Flux.interval(period)
        .onBackpressureDrop()
        .flatMap(_ -> visit.get().then().onErrorComplete());
  }

  private static long anyProduct() {
    return ThreadLocalRandom.current().nextLong(Stampede.PRODUCT + 1, 13);
  }
}
