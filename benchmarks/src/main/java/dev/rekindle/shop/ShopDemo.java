package dev.rekindle.shop;

import static java.util.Objects.requireNonNull;

import dev.rekindle.testing.ParentProcess;
import dev.rekindle.testing.RedisServer;
import java.io.PrintStream;
import java.time.Duration;
import java.time.InstantSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Starts the shop, drives it over HTTP and prints what the database counted. */
public final class ShopDemo {
  private static final int ORDERS = 100;
  private static final int PAID = 60;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private ShopDemo() {}

  /** Exits after the report, unless the system property {@code serve} is true. */
  public static void main(String[] settings) throws InterruptedException {
    ParentProcess.exitWithIt();
    System.out.println("Starting Redis and two instances of the shop...");
    try (RedisServer redis = RedisServer.start();
        RunningShop shop = new RunningShop(redis.uri(), InstantSource.system(), settings)) {
      drive(shop, System.out);
      if (Boolean.getBoolean("serve")) {
        serve(shop);
      }
    }
  }

  static void drive(RunningShop shop, PrintStream out) {
    Stampede.Result stampede = await(shop.bean(Stampede.class).run());
    out.printf(
        "%nStampede: %d concurrent requests for one cold product, on %d instances%n",
        stampede.requests(), stampede.instances());
    line(out, "correct answers", stampede.correct());
    line(out, "database queries", stampede.queries());

    Duration window = shop.bean(ShopProperties.class).paymentWindow();
    out.printf("%nOrders: %d placed, each with %d ms to pay%n", ORDERS, window.toMillis());
    OrderTable.Totals orders = await(placeOrders(shop.fleet()).then(settled(shop)));
    line(out, "paid", orders.paid());
    line(out, "cancelled on expiry", orders.cancelled());
    line(out, "ms late, median", orders.medianLateMillis());
    line(out, "ms late, worst", orders.maxLateMillis());
  }

  private static Mono<Void> placeOrders(Fleet fleet) {
    return Flux.range(0, ORDERS)
        .flatMap(n -> fleet.order(Stampede.PRODUCT).filter(_ -> n < PAID).flatMap(fleet::pay), 4)
        .then();
  }

  private static Mono<OrderTable.Totals> settled(RunningShop shop) {
    return shop.bean(OrderTable.class)
        .totals()
        .filter(totals -> totals.unpaid() == 0)
        .repeatWhenEmpty(again -> again.delayElements(Duration.ofMillis(250)));
  }

  private static void serve(RunningShop shop) throws InterruptedException {
    Runtime.getRuntime().addShutdownHook(new Thread(Shoppers.start(shop.fleet())::dispose));
    String first = shop.url(0);
    String second = shop.url(1);
    System.out.printf("%nThe live page is at %s/ (Ctrl-C stops the shop). Try also:%n", first);
    System.out.printf("  curl %s/products/7%n", first);
    System.out.printf("  curl -X PUT '%s/products/7/price?cents=999'%n", second);
    System.out.printf("  curl -X POST '%s/orders?product=7'%n", first);
    System.out.printf("  curl %s/actuator/health%n", second);
    Thread.currentThread().join();
  }

  private static void line(PrintStream out, String label, long count) {
    out.printf("  %-20s %5d%n", label, count);
  }

  private static <T> T await(Mono<T> result) {
    return requireNonNull(result.block(PATIENCE));
  }
}
