package dev.rekindle.contract;

import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Concurrent misses of a key run one loader across all instances. */
class OneLoadTest extends Contract {

  @Promise
  void missesOnBothInstancesShareOneLoad(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();

    CompletableFuture<List<String>> results =
        Flux.range(0, 100)
            .flatMap(i -> (i % 2 == 0 ? cache.here() : cache.there()).get("k", loader))
            .collectList()
            .toFuture();
    awaitCount(cache.here(), CacheStats::coalesced, 49);
    awaitCount(cache.there(), CacheStats::coalesced, 49);
    loader.call(1).complete("v");

    assertThat(await(results)).hasSize(100).containsOnly("v");
    assertThat(loader.count()).isOne();
  }

  @Promise
  void racingMissesOfManyKeysLoadEachOnce(Setup setup) {
    SharedCache cache = setup.cache();
    Queue<String> loaded = new ConcurrentLinkedQueue<>();
    Function<String, Mono<String>> loader =
        key -> Mono.just(key).doOnNext(loaded::add).subscribeOn(Schedulers.parallel());

    await(
        Flux.fromIterable(keys(50))
            .flatMap(key ->
                Flux.just(cache.here(), cache.there(), cache.here(), cache.there())
                    .flatMap(one -> one.get(key, loader).subscribeOn(Schedulers.parallel()))
                    .collectList()
                    .doOnNext(values -> assertThat(values).hasSize(4).containsOnly(key)))
            .then());

    assertThat(loaded).containsExactlyInAnyOrderElementsOf(keys(50));
  }

  @Promise
  void aHitNeverCallsTheLoader(Setup setup) {
    SharedCache cache = setup.cache();
    await(cache.here().get("loaded", loading("v")));
    await(cache.here().put("put", "v"));

    for (String key : List.of("loaded", "put")) {
      assertThat(await(cache.here().get(key, unexpected()))).isEqualTo("v");
      assertThat(await(cache.there().get(key, unexpected()))).isEqualTo("v");
    }
  }

  @Promise
  void anErrorReachesItsCallersUnchangedAndAnotherInstanceTakesOver(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> first = cache.here().get("k", loader).toFuture();
    CompletableFuture<String> second = cache.here().get("k", loader).toFuture();
    loader.call(1);
    awaitCount(cache.here(), CacheStats::coalesced, 1);
    CompletableFuture<String> remote = cache.there().get("k", loader).toFuture();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    IOException error = new IOException("the database is down");
    loader.call(1).fail(error);

    assertThat(failureOf(first)).isSameAs(error);
    assertThat(failureOf(second)).isSameAs(error);
    loader.call(2).complete("taken over");
    assertThat(await(remote)).isEqualTo("taken over");
    assertThat(loader.count()).isEqualTo(2);
  }

  @Promise
  void anImmediateRetryStartsANewLoad(Setup setup) {
    AtomicInteger attempts = new AtomicInteger();
    Function<String, Mono<String>> loader =
        key -> attempts.incrementAndGet() < 4 ? Mono.error(new IOException()) : Mono.just("v");

    assertThat(await(setup.cache().here().get("k", loader).retry(3))).isEqualTo("v");
    assertThat(attempts).hasValue(4);
  }

  @Promise
  void anEmptyResultServesItsWaitersAndIsRememberedOnlyOnRequest(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);
    CompletableFuture<String> local = cache.here().get("k", unexpected()).toFuture();
    CompletableFuture<String> remote = cache.there().get("k", unexpected()).toFuture();
    awaitCount(cache.here(), CacheStats::coalesced, 1);
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    loader.call(1).completeEmpty();

    assertThat(await(holder)).isNull();
    assertThat(await(local)).isNull();
    assertThat(await(remote)).isNull();
    assertThat(await(cache.there().get("k", loading("later"))))
        .isEqualTo(setup.has(Option.CACHE_ABSENT) ? null : "later");
  }

  @Promise
  void theFirstCallersCancellationLeavesTheLoadToTheOthers(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    Disposable first = cache.here().get("k", loader).subscribe();
    loader.call(1);
    CompletableFuture<String> second = cache.here().get("k", loader).toFuture();
    awaitCount(cache.here(), CacheStats::coalesced, 1);

    first.dispose();
    await(cache.here().get("a round trip"));
    loader.call(1).complete("v");

    assertThat(await(second)).isEqualTo("v");
    assertThat(await(cache.there().get("k"))).isEqualTo("v");
    assertThat(loader.count()).isOne();
  }

  @Promise
  void theLastCallersCancellationCancelsTheLoaderAndFreesTheLease(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    Disposable only = cache.here().get("k", loader).subscribe();
    loader.call(1);
    CompletableFuture<String> remote = cache.there().get("k", loading("taken over")).toFuture();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    only.dispose();

    loader.call(1).awaitCancellation();
    assertThat(await(remote)).isEqualTo("taken over");
  }

  @Promise
  void aWaitersCancellationLeavesTheOtherInstancesLeaseAlone(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);
    Disposable waiter = cache.there().get("k", loader).subscribe();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    waiter.dispose();
    assertThat(await(cache.there().get("k"))).isNull();
    loader.call(1).complete("v");

    assertThat(await(holder)).isEqualTo("v");
    cache.awaitValue("k", "v");
    assertThat(loader.count()).isOne();
  }

  @Promise
  void aBulkLoadSharesItsKeysWithSingleGetsAndOtherInstances(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    List<String> keys = keys(40);
    CompletableFuture<Map<String, String>> all = cache.here().getAll(keys, bulk).toFuture();
    assertThat(bulk.call(1).key()).containsExactlyInAnyOrderElementsOf(keys);
    CompletableFuture<String> local = cache.here().get("k1", unexpected()).toFuture();
    CompletableFuture<Map<String, String>> remote =
        cache.there().getAll(keys, unexpected()).toFuture();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);

    bulk.call(1).complete(valuesOf(keys));

    assertThat(await(all)).isEqualTo(valuesOf(keys));
    assertThat(await(remote)).isEqualTo(valuesOf(keys));
    assertThat(await(local)).isEqualTo("value of k1");
    assertThat(bulk.count()).isOne();
  }

  @Promise
  void exactlyOneOfManyPutIfAbsentCallsAndOneOfManyRemovesWins(Setup setup) {
    SharedCache cache = setup.cache();

    List<String> stored =
        await(
            Flux.fromIterable(keys(10))
                .flatMap(value ->
                    Flux.just(cache.here(), cache.there())
                        .flatMap(one -> one.putIfAbsent("k", value))
                        .filter(won -> won)
                        .map(won -> value))
                .collectList());
    List<String> taken =
        await(
            Flux.just(cache.here(), cache.there())
                .repeat(9)
                .flatMap(one -> one.remove("k"))
                .collectList());

    assertThat(stored).hasSize(1).isEqualTo(taken);
  }
}
