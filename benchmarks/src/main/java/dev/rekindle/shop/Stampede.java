package dev.rekindle.shop;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A flash sale: one product gets a new price, and everybody asks for it at once. */
final class Stampede {
  static final int REQUESTS = 1000;

  /** Background shoppers leave this product alone, so its queries are the stampede's. */
  static final long PRODUCT = 1;

  /**
   * What one stampede counted.
   *
   * @param correct the answers that had the new price
   * @param queries the database's own count
   */
  record Result(int requests, int instances, long correct, long queries) {}

  private final Catalog catalog;
  private final ProductTable table;
  private final Fleet fleet;
  private final AtomicLong started = new AtomicLong();

  /** Callers who overlap share one run, so that they do not count each other's queries. */
  private final Mono<Result> shared = Mono.defer(this::fire).cacheInvalidateIf(_ -> true);

  Stampede(Catalog catalog, ProductTable table, Fleet fleet) {
    this.catalog = catalog;
    this.table = table;
    this.fleet = fleet;
  }

  Mono<Result> run() {
    return shared;
  }

  long started() {
    return started.get();
  }

  private Mono<Result> fire() {
    started.incrementAndGet();
    int cents = ThreadLocalRandom.current().nextInt(1000, 10_000);
    Mono<Long> correct =
        Flux.range(0, REQUESTS)
            .flatMap(_ -> fleet.product(PRODUCT), REQUESTS)
            .filter(product -> product.cents() == cents)
            .count();
    return catalog
        .reprice(PRODUCT, cents)
        .then(table.queries(PRODUCT))
        .flatMap(before ->
            correct.zipWhen(
                _ -> table.queries(PRODUCT),
                (answers, after) -> new Result(REQUESTS, fleet.size(), answers, after - before)));
  }
}
