package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class BulkTest extends OnOneServer {

  @Behaviour
  void getAllLoadsOnlyItsMissesAndKeepsTheOrderOfItsKeys() {
    SharedCache cache = fleet.cache();
    await(cache.here().put("hit", "cached"));
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();

    CompletableFuture<Map<String, String>> all =
        cache.here().getAll(List.of("z", "hit", "absent", "a", "z"), bulk).toFuture();
    assertThat(bulk.call(1).key()).containsExactlyInAnyOrder("z", "absent", "a");
    bulk.call(1).complete(Map.of("a", "1", "z", "2", "hit", "unasked", "other", "unasked"));

    assertThat(await(all))
        .containsExactly(entry("z", "2"), entry("hit", "cached"), entry("a", "1"));
    assertThat(await(cache.there().get("hit"))).isEqualTo("cached");
    assertThat(await(cache.there().get("other"))).isNull();
  }

  @Behaviour
  void emptyBatchesCompleteWithoutWork() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    assertThat(await(cache.getAll(List.of(), unexpected()))).isEmpty();
    assertThat(
            await(cache.putAll(Map.of()).then(cache.invalidateAll(List.of())).thenReturn("done")))
        .isEqualTo("done");
  }

  @Behaviour
  void aLoaderThatCompletesEmptyOrMapsAKeyToNullMeansNoValue() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    assertThat(await(cache.getAll(keys(2), keys -> Mono.empty()))).isEmpty();
    assertThat(await(cache.getAll(keys(2), loading(Collections.singletonMap("k0", null)))))
        .isEmpty();
  }

  @Behaviour
  void getAllLoadsItsOwnKeysBeforeItWaitsForOthers() {
    SharedCache cache = fleet.cache();
    ManualLoader<String, String> single = new ManualLoader<>();
    CompletableFuture<String> local = cache.here().get("k0", single).toFuture();
    CompletableFuture<String> remote = cache.there().get("k1", single).toFuture();
    single.call(2);
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();

    CompletableFuture<Map<String, String>> all = cache.here().getAll(keys(3), bulk).toFuture();

    assertThat(bulk.call(1).key()).containsExactly("k2");
    bulk.call(1).complete(Map.of("k2", "bulk"));
    cache.awaitValue("k2", "bulk");
    single.call(1).complete("single");
    single.call(2).complete("single");
    assertThat(await(all).values()).containsExactly(await(local), await(remote), "bulk");
    assertThat(bulk.count()).isOne();
  }

  @Behaviour
  void keysWhoseRemoteLoadFailedAreTakenOverOnceEach() {
    SharedCache cache = fleet.cache();
    ManualLoader<Set<String>, Map<String, String>> remote = new ManualLoader<>();
    CompletableFuture<Map<String, String>> doomed =
        cache.there().getAll(keys(50), remote).toFuture();
    remote.call(1);
    Queue<String> loaded = new ConcurrentLinkedQueue<>();
    CompletableFuture<Map<String, String>> all =
        cache
            .here()
            .getAll(keys(51), keys -> Loaders.loadAll(keys).doOnNext(map -> loaded.addAll(keys)))
            .toFuture();
    cache.awaitValue("k50", "value of k50");

    remote.call(1).fail(new IOException());

    assertThat(failureOf(doomed)).isInstanceOf(IOException.class);
    assertThat(await(all)).isEqualTo(valuesOf(keys(51)));
    assertThat(loaded).containsExactlyInAnyOrderElementsOf(keys(51));
  }

  @Behaviour
  void overlappingSetsOnTwoInstancesLoadEachKeyOnceWithoutDeadlock() {
    SharedCache cache = fleet.cache(options -> options.maxConcurrentLoads(2, PATIENCE));
    Queue<String> loaded = new ConcurrentLinkedQueue<>();
    Random random = new Random(11);
    List<Mono<?>> calls = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      List<String> shuffled = new ArrayList<>(keys(300));
      Collections.shuffle(shuffled, random);
      List<String> wanted = shuffled.subList(0, 40);
      calls.add(
          (i % 2 == 0 ? cache.here() : cache.there())
              .getAll(
                  wanted,
                  keys ->
                      Loaders.loadAll(keys)
                          .doOnNext(map -> loaded.addAll(keys))
                          .delayElement(Duration.ofMillis(2)))
              .doOnNext(found -> assertThat(found).isEqualTo(valuesOf(wanted)))
              .subscribeOn(Schedulers.parallel()));
    }

    await(Mono.when(calls));

    assertThat(loaded).isNotEmpty().doesNotHaveDuplicates();
  }

  @Behaviour
  void aFailedBulkLoadFailsItsJoinersAndFreesEveryLease() {
    SharedCache cache = fleet.cache();
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    CompletableFuture<Map<String, String>> all = cache.here().getAll(keys(5), bulk).toFuture();
    bulk.call(1);
    CompletableFuture<String> joiner = cache.here().get("k1", unexpected()).toFuture();
    awaitCount(cache.here(), CacheStats::coalesced, 1);
    IOException error = new IOException();

    bulk.call(1).fail(error);

    assertThat(failureOf(all)).isSameAs(error);
    assertThat(failureOf(joiner)).isSameAs(error);
    assertThat(await(cache.there().getAll(keys(5), Loaders::loadAll))).hasSize(5);
  }

  @Behaviour
  void aCancelledGetAllLeavesItsLoadToAJoinerUntilThatCancelsToo() {
    SharedCache cache = fleet.cache();
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    Disposable all = cache.here().getAll(keys(5), bulk).subscribe();
    bulk.call(1);
    Disposable joiner = cache.here().get("k1", unexpected()).subscribe();
    awaitCount(cache.here(), CacheStats::coalesced, 1);

    all.dispose();
    await(cache.here().get("a round trip"));
    assertThat(bulk.call(1).result()).isNotDone();
    joiner.dispose();

    bulk.call(1).awaitCancellation();
    assertThat(await(cache.there().getAll(keys(5), Loaders::loadAll))).hasSize(5);
  }

  @Behaviour
  void aLoaderMayChangeTheSetItIsGivenOrIsRefusedButNeverHangsTheCall() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    Map<String, String> expected = valuesOf(keys(3));

    Mono<Map<String, String>> all =
        cache.getAll(keys(3), keys -> Loaders.loadAll(keys).doOnNext(map -> keys.clear()));

    assertThat(await(all.onErrorReturn(UnsupportedOperationException.class, expected)))
        .isEqualTo(expected);
  }

  @Behaviour
  void batchesFarBeyondOneScriptCallWork() {
    SharedCache cache = fleet.cache();
    List<String> keys = keys(20_000);
    await(cache.here().putAll(valuesOf(keys.subList(0, 10_000))));

    assertThat(await(cache.there().getAll(keys, Loaders::loadAll)).equals(valuesOf(keys))).isTrue();
    assertThat(cache.there().stats().loads()).isOne();

    await(cache.here().invalidateAll(keys.subList(0, 15_000)));
    assertThat(cache.redis().keys().size()).isEqualTo(5_000);
    await(cache.here().clear());
    eventually(() -> assertThat(cache.redis().keys().size()).isZero());
  }
}
