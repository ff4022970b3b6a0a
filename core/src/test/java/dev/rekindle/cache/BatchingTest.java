package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Counts commands, so its tests do not overlap. */
class BatchingTest extends OnOneServer {

  /** Subscribes to all operations in one turn of the I/O thread, so that they wait together. */
  private <T> List<T> together(Flux<Mono<T>> operations) {
    fleet.server().commands().configResetstat();
    return await(
        operations
            .flatMap(one -> one, 10_000)
            .subscribeOn(Schedulers.fromExecutor(fleet.ioThread()))
            .collectList());
  }

  @Test
  void oneBadKeyInABatchFailsOnlyItself() {
    SharedCache cache = fleet.cache(options -> options.maxValueBytes(8));
    Flux<Mono<String>> operations =
        Flux.just(
            cache.here().get("before", loading("v")),
            cache.here().get("too large", loading("far too large")),
            cache.here().get("fails", failing(new IOException())),
            cache.here().get("k".repeat(5_000), loading("v")),
            cache.here().get("after", loading("v")));

    assertThat(together(operations.map(one -> one.onErrorReturn("failed"))))
        .containsExactlyInAnyOrder("v", "v", "far too large", "failed", "failed");
  }

  @Test
  void aSubscriberThatThrowsDoesNotHarmItsBatch() {
    SharedCache cache = fleet.cache();
    await(cache.here().putAll(valuesOf(keys(3))));
    Mono<String> broken =
        Mono.fromRunnable(() ->
            cache
                .here()
                .get("k0")
                .doOnNext(value -> {
                  throw new NoClassDefFoundError();
                })
                .subscribe(value -> {}, error -> {}));

    assertThat(together(Flux.just(broken, cache.here().get("k0"), cache.here().get("k1"))))
        .containsExactlyInAnyOrder("value of k0", "value of k1");
  }

  @Test
  void writesToOneKeyApplyInTheOrderOfSubscription() {
    SharedCache cache = fleet.cache();
    ReactiveCache<String, String> here = cache.here();

    List<String> results =
        together(
            Flux.just(
                here.put("k", "first").then(Mono.empty()),
                here.remove("k"),
                here.putIfAbsent("k", "second").map(String::valueOf),
                here.invalidate("k").then(Mono.empty()),
                here.put("k", "last").then(Mono.empty())));

    assertThat(results).containsExactlyInAnyOrder("first", "true");
    assertThat(await(cache.there().get("k"))).isEqualTo("last");
  }

  @Test
  void writesToOneKeyKeepTheirOrderWhenOnlyTheFirstMustBeSentAgain() {
    SharedCache cache = fleet.cache();
    ReactiveCache<String, String> here = cache.here();
    await(here.putIfAbsent("k", "loads the script, which a plain invalidation does not use"));
    fleet.server().commands().scriptFlush();
    Flux<Mono<Void>> fullBatch =
        Flux.fromIterable(keys(128)).map(key -> here.putIfAbsent(key, "v").then());

    together(fullBatch.concatWithValues(here.invalidate("k0")));

    assertThat(await(cache.there().get("k0"))).isNull();
  }

  @Test
  void aPutWithoutADeadlineDoesNotInheritOneFromItsBatch() {
    ReactiveCache<String, String> lasting =
        fleet.here().cache("lasting", String.class, String.class).neverExpire().build();

    together(
        Flux.just(
            lasting.put("k", "brief", Duration.ofHours(1)), lasting.put("k", "x".repeat(10_000))));

    assertThat(fleet.server().commands().pttl("lasting:k")).isEqualTo(-1);
  }

  @Test
  void aHotKeysWritesAreStillBatchedAndInOrder() {
    SharedCache cache = fleet.cache();

    together(Flux.range(1, 5_000).map(i -> cache.here().put("k", "v" + i)));

    assertThat(fleet.calls("eval", "evalsha")).isBetween(1L, 100L);
    assertThat(await(cache.there().get("k"))).isEqualTo("v5000");
  }

  @Test
  void operationsThatWaitTogetherLeaveTogether() {
    SharedCache cache = fleet.cache();
    Flux<String> keys = Flux.fromIterable(keys(2_000));

    together(keys.map(key -> cache.here().put(key, "v")));
    assertThat(fleet.calls("eval", "evalsha")).as("to write").isBetween(1L, 100L);

    assertThat(together(keys.map(cache.here()::get))).hasSize(2_000).containsOnly("v");
    assertThat(fleet.calls("mget", "get")).as("to read").isBetween(1L, 100L);
    assertThat(fleet.calls("eval", "evalsha")).as("scripts for hits").isZero();

    assertThat(together(keys.map(key -> cache.here().get("new " + key, Mono::just))))
        .hasSize(2_000);
    assertThat(fleet.calls("eval", "evalsha")).as("to lease and commit").isBetween(2L, 200L);
  }
}
