package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class LeaseTest extends OnOneServer {
  @Behaviour
  void aCommitThatAFullRedisRefusesFreesTheLease() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache();
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();
      loader.call(1);

      own.server().commands().configSet("maxmemory", "1");
      loader.call(1).complete("v");

      assertThat(await(caller)).isEqualTo("v");
      eventually(() -> assertThat(cache.redis().keys()).isEmpty());
    }
  }

  /** Takes a lease in another process, and never finishes the load. */
  public static final class Holder {
    private Holder() {}

    public static void main(String[] args) {
      strings(connect(patient(args[0])), args[1])
          .ttl(TTL)
          .leaseTime(Duration.ofSeconds(3))
          .build()
          .get("k", key -> Mono.<String>never().doFirst(() -> System.out.println("loading")))
          .block();
    }
  }

  @Behaviour
  void aWaiterTakesOverFromAHolderWhoseProcessWasKilled() {
    SharedCache cache = fleet.cache();
    try (ChildJvm holder =
        ChildJvm.start(Holder.class, fleet.server().uri(), cache.here().name())) {
      holder.awaitLine("loading");
      CompletableFuture<String> waiter = cache.here().get("k", loading("taken over")).toFuture();
      awaitCount(cache.here(), CacheStats::leaseWaits, 1);
      assertThat(waiter).isNotDone();

      holder.kill();

      assertThat(await(waiter)).isEqualTo("taken over");
      assertThat(await(cache.there().get("k"))).isEqualTo("taken over");
    }
  }

  @Behaviour
  void aLoaderSlowerThanItsLeaseKeepsIt() {
    SharedCache cache = fleet.cache(options -> options.leaseTime(Duration.ofSeconds(3)));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);
    CompletableFuture<String> waiter = cache.there().get("k", loader).toFuture();

    throughout(
        Duration.ofSeconds(4),
        () -> assertThat(cache.redis().nativeTtlMillis("k")).isBetween(1L, 3_001L));
    loader.call(1).complete("v");

    assertThat(await(holder)).isEqualTo("v");
    assertThat(await(waiter)).isEqualTo("v");
    assertThat(loader.count()).isOne();
    assertThat(cache.here().stats().refusedCommits()).isZero();
  }

  @Behaviour
  void renewingALostLeaseDoesNotTouchTheValueThatReplacedIt() {
    SharedCache cache = fleet.cache(options -> options.leaseTime(Duration.ofMillis(150)));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);

    await(cache.there().put("k", "written"));

    throughout(
        Duration.ofMillis(500),
        () -> assertThat(cache.redis().nativeTtlMillis("k")).isGreaterThan(TTL.toMillis() / 2));
    loader.call(1).complete("old");
    await(holder);
    assertThat(await(cache.there().get("k"))).isEqualTo("written");
  }

  @Behaviour
  void aWaiterTakesOverFromAHungLoaderAtItsLoadTimeout() {
    String name = uniqueName();
    ReactiveCache<String, String> hasty =
        strings(fleet.here(), name).ttl(TTL).loadTimeout(Duration.ofMillis(500)).build();
    ReactiveCache<String, String> other = strings(fleet.there(), name).ttl(TTL).build();
    ManualLoader<String, String> hung = new ManualLoader<>();
    CompletableFuture<String> holder = hasty.get("k", hung).toFuture();
    hung.call(1);

    assertThat(await(other.get("k", loading("taken over")))).isEqualTo("taken over");

    assertThat(failureOf(holder))
        .isInstanceOf(LoadTimeoutException.class)
        .hasMessageContaining(name);
    hung.call(1).awaitCancellation();
  }

  @Behaviour
  void theWaitForAnotherInstancesLoadIsBounded() {
    String name = uniqueName();
    ReactiveCache<String, String> hasty =
        strings(fleet.here(), name)
            .ttl(TTL)
            .leaseTime(Duration.ofMillis(100))
            .loadTimeout(Duration.ofMillis(200))
            .build();
    ManualLoader<String, String> hung = new ManualLoader<>();
    Disposable holder = strings(fleet.there(), name).ttl(TTL).build().get("k", hung).subscribe();
    hung.call(1);

    assertThat(failureOf(hasty.get("k", unexpected()))).isInstanceOf(LoadTimeoutException.class);
    holder.dispose();
  }

  @Behaviour
  void cancellingAtAnyMomentLeavesNoLeaseBehind() {
    SharedCache cache = fleet.cache();

    for (int i = 0; i < 300; i++) {
      Disposable caller = cache.here().get("k" + i, key -> Mono.never()).subscribe();
      for (int trips = i % 3; trips > 0; trips--) {
        await(cache.here().get("a round trip"));
      }
      caller.dispose();
    }

    assertThat(await(cache.there().getAll(keys(300), Loaders::loadAll))).hasSize(300);
  }

  @Behaviour
  void aLoaderThatThrowsOrReturnsNullFailsItsCallerAndFreesTheLease() {
    SharedCache cache = fleet.cache();
    IllegalStateException thrown = new IllegalStateException();

    assertThat(
            failureOf(
                cache
                    .here()
                    .get(
                        "k",
                        key -> {
                          throw thrown;
                        })))
        .isSameAs(thrown);
    assertThat(failureOf(cache.there().get("k", key -> null)))
        .isInstanceOf(NullPointerException.class);
    assertThat(await(cache.here().get("k", loading("v")))).isEqualTo("v");
  }

  @Behaviour
  void aLoaderThatThrowsALinkageErrorStillEndsItsCaller() {
    SharedCache cache = fleet.cache();
    NoClassDefFoundError thrown = new NoClassDefFoundError("a missing driver");

    CompletableFuture<String> caller =
        cache
            .here()
            .get(
                "k",
                key -> {
                  throw thrown;
                })
            .toFuture();

    eventually(() -> assertThat(caller).isCompletedExceptionally());
    assertThat(await(cache.there().get("k", loading("v")))).isEqualTo("v");
  }

  @Behaviour
  void loadersOfTwoCachesMayUseTheSameKey() {
    ReactiveCache<String, String> outer = fleet.cache().here();
    ReactiveCache<String, String> inner = fleet.cache().here();

    assertThat(await(outer.get("k", key -> inner.get(key, loading("v"))))).isEqualTo("v");
  }

  @Behaviour
  void aLoaderAskingForItsOwnKeyFailsAtOnceThroughAnyHandleOrGetAll() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    ReactiveCache<String, String> sameName = strings(fleet.here(), cache.name()).ttl(TTL).build();

    assertThat(failureOf(cache.get("a", key -> sameName.get(key, loading("v")))))
        .isInstanceOf(IllegalStateException.class);
    assertThat(failureOf(cache.getAll(keys(2), keys -> cache.getAll(keys, Loaders::loadAll))))
        .isInstanceOf(IllegalStateException.class);
  }

  @Behaviour
  void aLoaderMayWriteItsOwnKey() {
    SharedCache cache = fleet.cache();

    assertThat(await(cache.here().get("k", key -> cache.here().put(key, "put").thenReturn("load"))))
        .isIn("load", "put");
    assertThat(await(cache.there().get("k"))).isEqualTo("put");
  }

  @Behaviour
  void flushingTheScriptsIsInvisibleToCallers() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache(options -> options.tags((key, value) -> List.of("tag")));
      ManualLoader<String, String> loader = new ManualLoader<>();
      Mono<String> flush = Mono.fromSupplier(() -> own.server().commands().scriptFlush());

      for (int round = 1; round <= 2; round++) {
        await(flush);
        CompletableFuture<String> caller = cache.here().get("k", loader).toFuture();
        loader.call(round);
        await(flush);
        loader.call(round).complete("loaded");
        assertThat(await(caller)).isEqualTo("loaded");
        assertThat(await(flush.then(cache.here().remove("k")))).isEqualTo("loaded");
        assertThat(await(flush.then(cache.here().putIfAbsent("k", "v")))).isTrue();
        assertThat(await(flush.then(cache.here().expire("k", TTL)))).isTrue();
        await(flush.then(cache.here().invalidateTag("tag")));
        assertThat(await(cache.here().get("k"))).isNull();
      }
      assertThat(cache.here().stats().fallbacks()).isZero();
    }
  }

  @Behaviour
  void writesKeepTheirOrderWhileScriptsAreFlushed() {
    try (Fleet own = Fleet.onOwnServer()) {
      ReactiveCache<String, String> cache = own.cache().here();
      for (int round = 0; round < 20; round++) {
        own.server().commands().scriptFlush();
        await(
            Flux.range(0, 50)
                .flatMap(i -> i % 2 == 0 ? cache.invalidate("k") : cache.put("k", "v" + i))
                .then());
        assertThat(await(cache.get("k"))).isEqualTo("v49");
      }
    }
  }
}
