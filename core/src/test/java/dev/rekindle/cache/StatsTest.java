package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class StatsTest extends OnOneServer {

  @Behaviour
  void readsLoadsAndWritesAreCountedPerKeyAndInstance() {
    SharedCache cache = fleet.cache();
    ReactiveCache<String, String> here = cache.here();

    await(here.get("a"));
    await(here.get("a", key -> Mono.just("v").delayElement(Duration.ofMillis(30))));
    await(here.get("a", unexpected()));
    failureOf(here.get("b", failing(new IOException())));
    await(here.getAll(List.of("a", "c", "d"), Loaders::loadAll));
    await(here.put("e", "v").then(here.putAll(valuesOf(keys(2)))).then(here.putIfAbsent("e", "v")));
    await(here.invalidate("a").then(here.invalidateAll(keys(2))).then(here.remove("e")));

    CacheStats stats = here.stats();
    assertThat(stats)
        .isEqualTo(
            new CacheStats(
                2,
                0,
                5,
                0,
                0,
                2,
                1,
                stats.totalLoadTime(),
                0,
                0,
                0,
                0,
                0,
                0,
                3,
                4,
                0,
                Duration.ZERO));
    assertThat(stats.totalLoadTime()).isGreaterThanOrEqualTo(Duration.ofMillis(30));
    assertThat(cache.there().stats().hits() + cache.there().stats().misses()).isZero();
  }

  @Behaviour
  void sharedAndRefusedLoadsAreCountedOnce() {
    SharedCache cache = fleet.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<Long> local =
        Flux.range(0, 3).flatMap(i -> cache.here().get("k", loader)).count().toFuture();
    loader.call(1);
    awaitCount(cache.here(), CacheStats::coalesced, 2);
    CompletableFuture<String> remote = cache.there().get("k", loader).toFuture();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    throughout(
        Duration.ofMillis(300), () -> assertThat(cache.there().stats().leaseWaits()).isOne());
    await(cache.there().put("k", "written"));
    loader.call(1).complete("old");
    await(local);
    await(remote);

    assertThat(cache.here().stats())
        .extracting(
            CacheStats::hits,
            CacheStats::misses,
            CacheStats::coalesced,
            CacheStats::loads,
            CacheStats::refusedCommits)
        .containsExactly(0L, 3L, 2L, 1L, 1L);
  }

  @Behaviour
  void handlesOfOneNameShareTheirCountersAndAreReportedOnce() {
    ReactiveCache<String, String> first = fleet.cache().here();
    ReactiveCache<String, String> second = strings(fleet.here(), first.name()).ttl(TTL).build();

    await(second.get("k"));

    assertThat(first.stats().misses()).isOne();
    StepVerifier.create(fleet.here().caches().filter(cache -> cache.name().equals(first.name())))
        .expectNextMatches(first::equals)
        .expectNoEvent(Duration.ofMillis(20))
        .thenCancel()
        .verify(PATIENCE);
  }
}
