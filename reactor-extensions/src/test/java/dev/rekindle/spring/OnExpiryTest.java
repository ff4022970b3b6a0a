package dev.rekindle.spring;

import static dev.rekindle.spring.Apps.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.micrometer.RekindleMetrics;
import dev.rekindle.spring.Apps.Product;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class OnExpiryTest {
  private static final Product LAMP = new Product(1, "lamp");

  static class Offers {
    @Bean
    ExpiringCache<Long, Product> offerCache(RekindleCaches caches) {
      return caches.expiring("offers", Long.class, Product.class).ttl(Duration.ofMillis(1)).build();
    }
  }

  @SuppressWarnings("unchecked")
  private static ExpiringCache<Long, Product> offers(ApplicationContext app) {
    return app.getBean(ExpiringCache.class);
  }

  public static class Reactive {
    private final List<Product> ended = new CopyOnWriteArrayList<>();

    public List<Product> ended() {
      return ended;
    }

    @OnExpiry("offers")
    @CacheEvict(cacheNames = "prices", key = "#offer.key")
    public Mono<Void> end(Expiration<Long, Product> offer) {
      return Mono.fromRunnable(() -> ended.add(offer.value()));
    }
  }

  @Test
  void aHandlerIsCalledThroughItsProxyWhileTheContextRuns() {
    try (var app = Apps.start(Apps.newPrefix(), Offers.class, Reactive.class)) {
      List<Product> ended = app.getBean(Reactive.class).ended();
      var prices = app.getBean(CacheManager.class).getCache("prices");
      prices.put(1L, "reduced");
      app.stop();
      offers(app).put(1L, LAMP).block();
      await().during(Duration.ofMillis(200)).until(ended::isEmpty);

      app.start();

      await()
          .until(() -> prices.get(1L) == null && offers(app).expiryStats().block().pending() == 0);
      assertThat(ended).containsExactly(LAMP);
    }
  }

  static class Failing {
    final List<Boolean> mayBlock = new CopyOnWriteArrayList<>();

    @OnExpiry(value = "offers", maxAttempts = "${attempts}", firstBackoff = "1ms")
    void end(Expiration<Long, Product> offer) throws IOException {
      mayBlock.add(Thread.currentThread().isVirtual());
      throw new IOException();
    }
  }

  @Test
  void aVoidHandlerMayBlockAndIsRetriedAsItsOptionsSay() {
    Apps.runner(Offers.class, Failing.class)
        .withPropertyValues("attempts=3")
        .run(app -> {
          offers(app).put(1L, LAMP).block();

          await()
              .untilAsserted(() ->
                  assertThat(offers(app).deadLetters().map(DeadLetter::reason).toIterable())
                      .containsExactly(IOException.class.getName()));
          assertThat(app.getBean(Failing.class).mayBlock).containsExactly(true, true, true);
        });
  }

  static class Departments {
    final List<Long> billed = new CopyOnWriteArrayList<>();

    @OnExpiry(value = "offers", group = "billing")
    void bill(Expiration<Long, Product> offer) {
      billed.add(offer.key());
    }

    @OnExpiry(value = "offers", group = "${department:mail}", maxAttempts = "1")
    Mono<Void> mail(Expiration<Long, Product> offer) {
      return Mono.error(new IOException("no route to the mail server"));
    }
  }

  @Test
  void groupsThatStartTogetherEachGetTheBacklogAndHaveTheirOwnMeters() {
    String prefix = Apps.newPrefix();
    try (var writer = Apps.start(prefix, Offers.class)) {
      Flux.range(0, 50).flatMap(id -> offers(writer).put((long) id, LAMP)).blockLast();
    }

    try (var app = Apps.start(prefix, Offers.class, Departments.class)) {
      await().until(() -> app.getBean(Departments.class).billed.size() == 50);
      await().until(() -> offers(app).group("mail").deadLetters().count().block() == 50);
      MeterRegistry meters = new SimpleMeterRegistry();
      new RekindleMetrics(app.getBean(Rekindle.class)).bindTo(meters);

      await()
          .ignoreExceptions()
          .until(() -> deadLetters(meters, "mail") == 50 && deadLetters(meters, "billing") == 0);
      assertThat(
              meters
                  .get("rekindle.expiry.events")
                  .tag("group", "billing")
                  .functionCounter()
                  .count())
          .isEqualTo(50);
    }
  }

  private static double deadLetters(MeterRegistry meters, String group) {
    return meters.get("rekindle.expiry.dead.letters").tag("group", group).gauge().value();
  }

  static class Stubborn {
    final Semaphore database = new Semaphore(0);
    final AtomicInteger entered = new AtomicInteger();

    @OnExpiry(
        value = "offers",
        concurrency = "300",
        timeout = "1s",
        firstBackoff = "1ms",
        maxAttempts = "2")
    void end(Expiration<Long, Product> offer) {
      entered.incrementAndGet();
      database.acquireUninterruptibly();
    }
  }

  @Test
  void asManyVoidHandlersBlockAsTheConcurrencySaysEvenPastTheirTimeout() {
    Apps.runner(Offers.class, Stubborn.class)
        .run(app -> {
          Stubborn handler = app.getBean(Stubborn.class);
          Flux.range(0, 350).flatMap(id -> offers(app).put((long) id, LAMP)).blockLast();

          await()
              .atMost(Duration.ofMinutes(1))
              .until(() -> offers(app).deadLetters().count().block() == 350);
          assertThat(handler.entered).hasValue(300);
          handler.database.release(300);
        });
  }

  static class WrongParameter {
    @OnExpiry("offers")
    void end(Product product) {}
  }

  static class WrongValue {
    @OnExpiry("offers")
    void end(Expiration<Long, String> offer) {}
  }

  static class WrongResult {
    @OnExpiry("offers")
    boolean end(Expiration<?, ?> offer) {
      return false;
    }
  }

  @Test
  void aHandlerThatCannotWorkStopsStartUp() {
    assertRefused(Apps.runner(Reactive.class), "Reactive.end", "no ExpiringCache bean");
    assertRefused(Apps.runner(Offers.class, WrongParameter.class), "must take one Expiration");
    assertRefused(Apps.runner(Offers.class, WrongValue.class), "but the cache is");
    assertRefused(Apps.runner(Offers.class, WrongResult.class), "must return");
    var failing = Apps.runner(Offers.class, Failing.class);
    assertRefused(failing.withPropertyValues("attempts=0"), "maxAttempts must be positive");
    assertRefused(
        failing.withPropertyValues("attempts=1").withUserConfiguration(Reactive.class),
        "already has a handler");
  }

  @Test
  void closingTheContextLeavesNoThreadBehind() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (var app = Apps.start(Apps.newPrefix(), Offers.class, Reactive.class)) {
      offers(app).put(1L, LAMP).block();
      assertThat(rekindleThreadsSince(before)).isNotEmpty();
    }

    await().until(() -> rekindleThreadsSince(before).isEmpty());
  }

  private static List<Thread> rekindleThreadsSince(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("rekindle") && !before.contains(thread))
        .toList();
  }
}
