package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class LoadBoundTest extends OnOneServer {

  @Behaviour
  void aColdStartRunsNoMoreLoadsAtATimeThanTheBound() {
    SharedCache cache = fleet.cache(options -> options.maxConcurrentLoads(3, PATIENCE));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<Long> served =
        Flux.fromIterable(keys(20))
            .flatMap(key -> cache.here().get(key, loader))
            .count()
            .toFuture();

    for (int done = 0; done < 20; done++) {
      loader.call(Math.min(done + 3, 20));
      await(cache.here().get("a round trip"));
      assertThat(loader.count()).isLessThanOrEqualTo(done + 3);
      loader.call(done + 1).complete("v");
    }

    assertThat(await(served)).isEqualTo(20);
  }

  @Behaviour
  void aLoadThatWaitedTooLongFailsClearlyAndFreesItsLeaseWhileHitsGoOn() {
    SharedCache cache =
        fleet.cache(options -> options.maxConcurrentLoads(1, Duration.ofMillis(100)));
    await(cache.here().put("hit", "v"));
    ManualLoader<String, String> loader = new ManualLoader<>();
    Disposable running = cache.here().get("running", loader).subscribe();
    loader.call(1);

    assertThat(failureOf(cache.here().get("waiting", loader)))
        .isInstanceOf(OverloadedException.class)
        .hasMessageContaining(cache.here().name());

    assertThat(await(cache.here().get("hit", loader))).isEqualTo("v");
    assertThat(await(cache.there().get("waiting", loading("v")))).isEqualTo("v");
    assertThat(loader.count()).isOne();
    running.dispose();
  }

  @Behaviour
  void everyWayThatALoadCanEndGivesItsTurnBack() {
    ReactiveCache<String, String> cache =
        fleet
            .cache(options ->
                options.maxConcurrentLoads(1, PATIENCE).loadTimeout(Duration.ofSeconds(2)))
            .here();
    ManualLoader<String, String> loader = new ManualLoader<>();

    failureOf(cache.get("failed", failing(new IOException())));
    failureOf(cache.get("null", key -> null));
    await(cache.get("empty", key -> Mono.empty()));
    failureOf(cache.get("timed out", key -> Mono.never()));
    Disposable running = cache.get("cancelled while running", loader).onErrorComplete().subscribe();
    loader.call(1);
    Disposable waiting = cache.get("cancelled while waiting", loader).subscribe();
    await(cache.get("a round trip").repeat(2).then());
    waiting.dispose();
    running.dispose();

    assertThat(await(cache.get("k", loading("v")))).isEqualTo("v");
  }

  @Behaviour
  void aLoaderThatUsesItsOwnCacheDoesNotWaitForItself() {
    ReactiveCache<String, String> cache =
        fleet.cache(options -> options.maxConcurrentLoads(1)).here();

    assertThat(await(cache.get("outer", key -> cache.get("inner", loading("v"))))).isEqualTo("v");
  }

  @Behaviour
  void aLoaderDoesNotWaitForALoadThatIsQueuedBehindIt() {
    SharedCache cache =
        fleet.cache(options -> options.maxConcurrentLoads(1, Duration.ofMinutes(1)));
    ManualLoader<String, String> gate = new ManualLoader<>();
    CompletableFuture<String> outer =
        cache
            .here()
            .get("outer", key -> gate.apply(key).then(cache.here().get("inner", loading("v"))))
            .toFuture();
    gate.call(1);
    CompletableFuture<String> queued = cache.here().get("inner", loading("v")).toFuture();
    awaitCount(cache.here(), CacheStats::misses, 2);
    await(cache.here().get("a round trip").repeat(2).then());

    gate.call(1).completeEmpty();

    assertThat(await(outer)).isEqualTo("v");
    assertThat(await(queued)).isEqualTo("v");
  }

  @Behaviour
  void aBulkLoadTakesOneTurn() {
    ReactiveCache<String, String> cache =
        fleet.cache(options -> options.maxConcurrentLoads(1)).here();

    assertThat(await(cache.getAll(keys(100), Loaders::loadAll))).hasSize(100);
    assertThat(cache.stats().loads()).isOne();
  }
}
