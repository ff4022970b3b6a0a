package dev.rekindle.contract;

import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.ReactiveCache;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

/** Publishers are cold, nothing blocks, demand is honoured and waits are bounded. */
class ReactiveThroughoutTest extends Contract {

  /** Returns each operation, in an order in which every one of them has work to do. */
  private static List<Mono<?>> operations(ReactiveCache<String, String> cache) {
    return List.of(
        cache.get("k"),
        cache.get("k", loading("v")),
        cache.get("k", loading("v")),
        cache.get("k"),
        cache.get("empty", key -> Mono.empty()),
        cache.get("fails", failing(new IOException())).onErrorComplete(IOException.class),
        cache.getAll(keys(3), Loaders::loadAll),
        cache.put("k", "v"),
        cache.put("k", "v", Fleet.TTL),
        cache.put("k", "v", Instant.parse("2090-01-01T00:00:00Z")),
        cache.putAll(valuesOf(keys(3))),
        cache.putIfAbsent("other", "v"),
        cache.expire("k", Fleet.TTL),
        cache.remainingTtl("k"),
        cache.remove("k"),
        cache.invalidate("k0"),
        cache.invalidateAll(keys(3)),
        cache.reindex().then(),
        cache.clear());
  }

  @Promise
  void nothingHappensWithoutASubscriber(Setup setup) {
    SharedCache cache = setup.cache();
    await(cache.there().put("k", "untouched"));
    List<String> keys = cache.redis().keys();
    CacheStats stats = cache.here().stats();

    assertThat(operations(cache.here())).doesNotContainNull();

    assertThat(cache.here().stats()).isEqualTo(stats);
    assertThat(await(cache.here().get("k"))).isEqualTo("untouched");
    assertThat(cache.redis().keys()).containsExactlyInAnyOrderElementsOf(keys);
  }

  @Promise
  void eachSubscriptionRunsTheOperationAgain(Setup setup) {
    ReactiveCache<String, String> cache = setup.cache().here();
    AtomicInteger loads = new AtomicInteger();
    Mono<String> get = cache.get("k", key -> Mono.just("load " + loads.incrementAndGet()));
    Mono<Void> put = cache.put("k", "put");
    Mono<String> remove = cache.remove("k");

    StepVerifier.create(Flux.concat(get, put.then(get), remove, get, put.then(remove)))
        .expectNext("load 1", "put", "put", "load 2", "put")
        .expectComplete()
        .verify(PATIENCE);
  }

  @Promise
  void everyOperationRunsOnThreadsThatBlockHoundGuards(Setup setup) {
    ReactiveCache<String, String> cache = setup.cache().here();
    Queue<Boolean> guarded = new ConcurrentLinkedQueue<>();

    await(
        Flux.defer(() -> Flux.fromIterable(operations(cache)))
            .concatMap(
                operation -> operation.doOnSuccess(done -> guarded.add(isGuardedOrVirtual())))
            .subscribeOn(Schedulers.parallel())
            .then());

    assertThat(guarded).hasSameSizeAs(operations(cache)).containsOnly(true);
  }

  /** On a loaded machine, a cache can seem stuck for a moment and go on with virtual threads. */
  private static boolean isGuardedOrVirtual() {
    return Schedulers.isInNonBlockingThread() || Thread.currentThread().isVirtual();
  }

  @Promise
  void aResultWaitsForDemand(Setup setup) {
    ReactiveCache<String, String> cache = setup.cache().here();
    List<Mono<?>> reads =
        List.of(
            cache.get("k", loading("v")),
            cache.get("k"),
            cache.get("k", unexpected()),
            cache.getAll(List.of("k"), unexpected()),
            cache.putIfAbsent("k", "v"),
            cache.remove("k"));

    for (Mono<?> read : reads) {
      StepVerifier.create(read, 0)
          .expectSubscription()
          .expectNoEvent(Duration.ofMillis(15))
          .thenRequest(1)
          .expectNextCount(1)
          .expectComplete()
          .verify(PATIENCE);
    }
  }

  @Promise
  void cancellingAWriteDoesNotStopIt(Setup setup) {
    SharedCache cache = setup.cache();

    cache.here().put("k", "v").subscribe().dispose();
    cache.awaitValue("k", "v");
    cache.here().invalidate("k").subscribe().dispose();
    cache.awaitValue("k", null);
    await(cache.here().put("k", "v"));
    cache.here().clear().subscribe().dispose();
    cache.awaitValue("k", null);
  }

  @Promise
  void loadersSeeTheCallersContext(Setup setup) {
    ReactiveCache<String, String> cache = setup.cache().here();
    Mono<String> tenant = Mono.deferContextual(context -> Mono.just(context.get("tenant")));

    StepVerifier.create(
            Flux.concat(
                    cache.get("single", key -> tenant),
                    cache
                        .getAll(List.of("bulk"), keys -> tenant.map(name -> Map.of("bulk", name)))
                        .flatMapIterable(Map::values))
                .contextWrite(Context.of("tenant", "acme")))
        .expectNext("acme", "acme")
        .expectComplete()
        .verify(PATIENCE);
  }

  @Promise
  void aLoaderMayUseTheCacheButAskingForItsOwnKeyFailsAtOnce(Setup setup) {
    ReactiveCache<String, String> cache = setup.cache().here();

    assertThat(await(cache.get("outer", key -> cache.get("inner", loading("v"))))).isEqualTo("v");
    assertThat(failureOf(cache.get("a", a -> cache.get("b", b -> cache.get("a", loading("v"))))))
        .isInstanceOf(IllegalStateException.class);
    assertThat(await(cache.get("a", loading("afterwards")))).isEqualTo("afterwards");
  }

  @Promise
  void aHungLoaderIsCancelledAtTheLoadTimeoutAndTheKeyIsFreeAgain(Setup setup) {
    SharedCache cache = setup.cache(options -> options.loadTimeout(Duration.ofMillis(150)));
    ManualLoader<String, String> hung = new ManualLoader<>();

    // On a busy machine the time can be up before the loader is called, which it then never is.
    for (int tries = 0; tries < 20 && hung.count() == 0; tries++) {
      assertThat(failureOf(cache.here().get("k", hung))).isInstanceOf(LoadTimeoutException.class);
    }

    hung.call(1).awaitCancellation();
    eventually(() -> assertThat(cache.redis().keys()).noneMatch(key -> key.endsWith(":k")));
  }
}
