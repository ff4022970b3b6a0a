package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

class KeepWarmTest extends OnOneServer {

  @Behaviour
  void keysAreLoadedAndRefreshedWithoutReadsOncePerPeriodAcrossInstances() {
    SharedCache cache = fleet.cache(options -> options.ttl(Duration.ofMillis(1_500)).noJitter());
    List<Long> loads = new CopyOnWriteArrayList<>();
    Function<String, Mono<String>> loader =
        key -> Mono.just("v").doOnNext(value -> loads.add(System.nanoTime()));

    Disposable warming =
        Disposables.composite(
            cache.here().keepWarm(List.of("k"), loader),
            cache.there().keepWarm(List.of("k"), loader));
    eventually(() -> assertThat(loads).hasSizeGreaterThanOrEqualTo(3));
    warming.dispose();

    // A refresh is due a second after the last one; Rekindle's view of Redis's clock may run ahead.
    for (int i = 1; i < 3; i++) {
      assertThat(Duration.ofNanos(loads.get(i) - loads.get(i - 1)))
          .isGreaterThan(Duration.ofMillis(100));
    }
  }

  @Behaviour
  void anAgedKeyIsRefreshedWhileItsValueIsStillServedAndAFreshOneIsLeftAlone() {
    SharedCache cache = fleet.cache();
    await(cache.here().put("fresh", "v"));
    cache.putAged("aged", "old", NEARLY_EXPIRED);
    ManualLoader<String, String> loader = new ManualLoader<>();

    Disposable warming = cache.here().keepWarm(List.of("fresh", "aged"), loader);

    assertThat(loader.call(1).key()).isEqualTo("aged");
    assertThat(await(cache.there().get("aged", unexpected()))).isEqualTo("old");
    loader.call(1).complete("new");
    cache.awaitValue("aged", "new");
    assertThat(loader.count()).isOne();
    warming.dispose();
  }

  @Behaviour
  void concurrencyIsBounded() {
    SharedCache cache = fleet.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();

    Disposable warming = cache.here().keepWarm(keys(6), loader, 2);

    loader.call(2);
    throughout(Duration.ofMillis(200), () -> assertThat(loader.count()).isEqualTo(2));
    for (int call = 1; call <= 6; call++) {
      loader.call(call).complete("v");
    }
    keys(6).forEach(key -> cache.awaitValue(key, "v"));
    warming.dispose();
  }

  @Behaviour
  void aFailingLoaderIsRetriedAndDoesNotStopTheOtherKeys() {
    SharedCache cache = fleet.cache();
    AtomicInteger attempts = new AtomicInteger();

    Disposable warming =
        cache
            .here()
            .keepWarm(
                keys(2),
                key ->
                    key.equals("k0") && attempts.incrementAndGet() < 3
                        ? Mono.error(new IOException())
                        : Mono.just("v"),
                1);

    cache.awaitValue("k1", "v");
    cache.awaitValue("k0", "v");
    warming.dispose();
  }

  @Behaviour
  void aKeyWithoutAValueIsNotLoadedInATightLoop() {
    SharedCache cache = fleet.cache();
    AtomicInteger loads = new AtomicInteger();
    long start = System.nanoTime();

    Disposable warming =
        cache.here().keepWarm(List.of("k"), key -> Mono.fromRunnable(loads::incrementAndGet));

    throughout(
        Duration.ofSeconds(1),
        () ->
            assertThat((long) loads.get())
                .isLessThanOrEqualTo(2 + (System.nanoTime() - start) / 200_000_000));
    warming.dispose();
  }

  @Behaviour
  void anInvalidatedKeyIsWarmedAgain() {
    SharedCache cache = fleet.cache();
    AtomicInteger loads = new AtomicInteger();
    Disposable warming =
        cache.here().keepWarm(List.of("k"), key -> Mono.just("load " + loads.incrementAndGet()));
    cache.awaitValue("k", "load 1");

    await(cache.there().invalidate("k"));

    cache.awaitValue("k", "load 2");
    warming.dispose();
  }

  @Behaviour
  void afterDisposalNoFurtherLoadStartsAndTheKeyGoesCold() {
    SharedCache cache = fleet.cache(options -> options.ttl(Duration.ofMillis(150)));
    ManualLoader<String, String> loader = new ManualLoader<>();
    Disposable warming = cache.here().keepWarm(List.of("k"), loader);
    loader.call(1).complete("v");
    loader.call(2);

    warming.dispose();
    loader.call(2).complete("v");

    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
    throughout(Duration.ofMillis(400), () -> assertThat(loader.count()).isEqualTo(2));
    assertThat(warming.isDisposed()).isTrue();
  }

  @Behaviour
  void aServerThatRefusesLeasesIsNotAskedInATightLoop() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache();
      cache.putAged("k", "old", NEARLY_EXPIRED);
      own.server().commands().configSet("maxmemory", "1");
      own.server().commands().configResetstat();
      long start = System.nanoTime();

      Disposable warming = cache.here().keepWarm(List.of("k"), loading("new"));

      throughout(
          Duration.ofSeconds(1),
          () ->
              assertThat(own.calls("eval", "evalsha"))
                  .isLessThanOrEqualTo(5 + (System.nanoTime() - start) / 100_000_000));
      own.server().commands().configSet("maxmemory", "0");
      cache.awaitValue("k", "new");
      warming.dispose();
    }
  }
}
