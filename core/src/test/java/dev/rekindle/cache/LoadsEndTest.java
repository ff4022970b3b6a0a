package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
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
import dev.rekindle.LoadInterceptor;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.util.context.ContextView;

/** No caller waits for a load that cannot, or need not, give it an answer. */
class LoadsEndTest extends OnOneServer {

  @Behaviour
  void twoLoadsThatNeedEachOthersKeyFailAndNameTheKeys() {
    ReactiveCache<String, String> users = fleet.cache().here();
    ReactiveCache<String, String> teams = fleet.cache().here();
    ManualLoader<String, String> gate = new ManualLoader<>();
    CompletableFuture<String> user =
        users.get("ann", key -> gate.apply(key).then(teams.get("red", unexpected()))).toFuture();
    CompletableFuture<String> team =
        teams.get("red", key -> gate.apply(key).then(users.get("ann", unexpected()))).toFuture();
    gate.call(2).completeEmpty();
    gate.call(1).completeEmpty();

    for (CompletableFuture<String> caller : List.of(user, team)) {
      assertThat(failureOf(caller))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll(users.name() + ":ann", teams.name() + ":red");
    }
  }

  @Behaviour
  void aLongerCycleThroughABulkLoadFailsToo() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    ManualLoader<String, String> gate = new ManualLoader<>();
    List<CompletableFuture<?>> callers =
        List.of(
            cache.get("a", key -> gate.apply(key).then(cache.get("b", unexpected()))).toFuture(),
            cache.get("b", key -> gate.apply(key).then(cache.get("k1", unexpected()))).toFuture(),
            cache
                .getAll(
                    keys(2),
                    _ ->
                        gate.apply("bulk")
                            .then(cache.get("a", unexpected()))
                            .map(v -> Map.of("k0", v)))
                .toFuture());
    List.of(3, 2, 1).forEach(call -> gate.call(call).completeEmpty());

    callers.forEach(
        caller -> assertThat(failureOf(caller)).hasMessageContainingAll(":a", ":b", ":k1"));
  }

  @Behaviour
  void twoLoadsThatNeedAThirdAreNoCycle() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    ManualLoader<String, String> third = new ManualLoader<>();
    CompletableFuture<List<String>> both =
        Flux.just("a", "b")
            .flatMap(key -> cache.get(key, _ -> cache.get("c", third)))
            .collectList()
            .toFuture();
    awaitCount(cache, CacheStats::coalesced, 1);
    third.call(1).complete("v");

    assertThat(await(both)).containsExactly("v", "v");
  }

  @Behaviour
  void afterTwoFailedLoadsNoInstanceWaitsForAThird() {
    String name = Fleet.uniqueName();
    List<Rekindle> instances =
        Stream.generate(() -> Fleet.connect(Fleet.patient(fleet.server().uri()))).limit(6).toList();
    try {
      List<ReactiveCache<String, String>> caches =
          instances.stream().map(one -> Fleet.strings(one, name).ttl(TTL).build()).toList();
      ManualLoader<String, String> loader = new ManualLoader<>();
      List<CompletableFuture<String>> callers =
          caches.stream().map(cache -> cache.get("k", loader).toFuture()).toList();
      eventually(() ->
          assertThat(caches.stream().mapToLong(cache -> cache.stats().leaseWaits()).sum())
              .isEqualTo(5));
      IOException error = new IOException("the database is down");

      throughout(Duration.ofMillis(300), () -> assertThat(loader.count()).isOne());
      loader.call(1).fail(error);
      loader.call(2);
      throughout(Duration.ofMillis(1_500), () -> assertThat(loader.count()).isEqualTo(2));
      loader.call(2).fail(error);

      loader.call(6); // The other four are all under way at once.
      List.of(3, 4, 5, 6).forEach(call -> loader.call(call).fail(error));
      callers.forEach(caller -> assertThat(failureOf(caller)).isSameAs(error));
    } finally {
      instances.forEach(Rekindle::close);
    }
  }

  @Behaviour
  void aLoadThatHungDuringAnOutageIsNotJoinedOnceRedisIsBack() {
    try (TcpProxy network = TcpProxy.to(fleet.server());
        Rekindle rekindle = Fleet.connect(Fleet.patient(network.uri()))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(rekindle, Fleet.uniqueName()).ttl(TTL).loadTimeout(TTL).build();
      network.cut();
      ManualLoader<String, String> hung = new ManualLoader<>();
      List.of("written", "missing")
          .forEach(key -> cache.get(key, hung).onErrorComplete().subscribe());
      hung.call(2);
      network.heal();
      eventually(() -> assertThat(rekindle.isAvailable()).isTrue());

      await(cache.put("written", "put"));
      assertThat(await(cache.get("written", unexpected()))).isEqualTo("put");
      assertThat(await(cache.get("missing", loading("loaded")))).isEqualTo("loaded");
    }
  }

  @Behaviour
  void aPrivateLoadIsWaitedForPastTheSoftTimeout() {
    LoadInterceptor inTransaction =
        new LoadInterceptor() {
          @Override
          public boolean isPrivate(ContextView context) {
            return true;
          }
        };
    try (Rekindle rekindle =
        Fleet.connect(Fleet.patient(fleet.server().uri()).loadInterceptor(inTransaction))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(rekindle, Fleet.uniqueName())
              .ttl(TTL)
              .softTimeout(Duration.ofMillis(10), TTL)
              .build();
      await(cache.put("k", "stale"));
      fleet.keyspace(cache).age("k", JUST_EXPIRED);
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> caller = cache.get("k", loader).toFuture();
      loader.call(1);

      throughout(Duration.ofMillis(300), () -> assertThat(caller).isNotDone());
      loader.call(1).complete("its own");
      assertThat(await(caller)).isEqualTo("its own");
    }
  }

  @Behaviour
  void aLatecomerIsNotTimedOutWithThoseWhoWaitedBeforeIt() {
    MovableClock clock = new MovableClock();
    SharedCache cache = fleet.cache(options -> options.loadTimeout(TTL).leaseTime(TTL));
    ManualLoader<String, String> elsewhere = new ManualLoader<>();
    cache.there().get("k", elsewhere).subscribe();
    elsewhere.call(1);
    Rekindle.Builder builder = Fleet.patient(fleet.server().uri()).commandTimeout(TTL);
    try (Rekindle rekindle = Fleet.connect(clock.drive(builder))) {
      ReactiveCache<String, String> here =
          Fleet.strings(rekindle, cache.here().name())
              .ttl(TTL)
              .loadTimeout(Duration.ofMinutes(5))
              .build();
      CompletableFuture<String> first = here.get("k", unexpected()).toFuture();
      awaitCount(here, CacheStats::leaseWaits, 1);
      CompletableFuture<String> latecomer = here.get("k", unexpected()).toFuture();
      awaitCount(here, CacheStats::coalesced, 1);

      clock.advance(Duration.ofMinutes(6));

      assertThat(failureOf(first)).isInstanceOf(LoadTimeoutException.class);
      elsewhere.call(1).complete("v");
      assertThat(await(latecomer)).isEqualTo("v");
    }
  }

  @Behaviour
  void theLoadTimeoutFollowsTheClockThatATestMoves() {
    MovableClock clock = new MovableClock();
    Rekindle.Builder builder = Fleet.patient(fleet.server().uri()).commandTimeout(TTL);
    try (Rekindle rekindle = Fleet.connect(clock.drive(builder))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(rekindle, Fleet.uniqueName())
              .ttl(TTL)
              .loadTimeout(Duration.ofHours(1))
              .build();
      ManualLoader<String, String> hung = new ManualLoader<>();
      CompletableFuture<String> caller = cache.get("k", hung).toFuture();
      hung.call(1);
      await(cache.get("a round trip"));

      clock.advance(Duration.ofHours(1));

      assertThat(failureOf(caller)).isInstanceOf(LoadTimeoutException.class);
      hung.call(1).awaitCancellation();
    }
  }
}
