package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.KillArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class NearCacheTest extends OnOneServer {

  private static SharedCache holding(Fleet fleet, String value) {
    SharedCache cache = fleet.cache(options -> options.nearCache(100));
    await(cache.there().put("k", value));
    cache.awaitNearHit("k");
    return cache;
  }

  @Behaviour
  void aNearHitSharesTheDecodedObjectAndEmitsOnTheSubscribersThread() {
    SharedCache cache = holding(fleet, "v");

    eventually(() -> {
      assertThat(await(cache.here().get("k", unexpected()))).isSameAs(await(cache.here().get("k")));
      Thread emitting = await(cache.here().get("k").map(value -> Thread.currentThread()));
      assertThat(emitting).isSameAs(Thread.currentThread());
    });
  }

  @Behaviour
  void getAllIsServedFromTheNearCache() {
    SharedCache cache = holding(fleet, "v");
    long before = cache.here().stats().nearHits();

    eventually(() -> {
      assertThat(await(cache.here().getAll(List.of("k"), unexpected()))).containsEntry("k", "v");
      assertThat(cache.here().stats().nearHits()).isGreaterThan(before);
    });
  }

  @Behaviour
  void itFollowsWriteAfterWrite() {
    SharedCache cache = holding(fleet, "v");

    for (String value : keys(20)) {
      await(cache.there().put("k", value));
      cache.awaitValue("k", value);
      cache.awaitNearHit("k");
    }
    cache.redis().delete("k");
    cache.awaitValue("k", null);
  }

  @Behaviour
  void itFollowsWritesToKeysOfAnyText() {
    SharedCache cache = fleet.cache(options -> options.nearCache(100));

    for (String key : KeysTest.ODD) {
      await(cache.there().put(key, "old"));
      cache.awaitNearHit(key);
      await(cache.there().put(key, "new"));
      cache.awaitValue(key, "new");
    }
  }

  @Behaviour
  void aWriteThroughAnotherHandleOfTheSameInstanceIsSeenAtOnce() {
    SharedCache cache = holding(fleet, "v");
    ReactiveCache<String, String> plain =
        strings(fleet.here(), cache.here().name()).ttl(TTL).build();

    for (String value : keys(200)) {
      assertThat(await(plain.put("k", value).then(cache.here().get("k")))).isEqualTo(value);
    }
  }

  @Behaviour
  void aFillThatAnInvalidationOvertookIsNeverAdmitted() {
    SharedCache cache = holding(fleet, "v");

    for (String value : keys(150)) {
      await(
          Mono.when(
              cache.here().get("k").repeat(5).subscribeOn(Schedulers.parallel()),
              cache.there().put("k", "passing").then(cache.there().put("k", value))));
      cache.awaitValue("k", value);
    }
  }

  @Behaviour
  void itHonoursEachEntrysDeadlineWithoutAPush() {
    // The stale window keeps the key in Redis, so no push announces the deadline.
    SharedCache cache = fleet.cache(options -> options.nearCache(100).staleIfError(TTL));
    Instant deadline = cache.redis().now().plusMillis(500);
    await(cache.there().put("k", "v", deadline));
    await(cache.here().get("k").repeat(3).then());

    cache.redis().awaitTime(deadline);

    assertThat(await(cache.here().get("k"))).isNull();
  }

  @Behaviour
  void itIsBoundedByCount() {
    assertKeepsAtMost(10, fleet.cache(options -> options.nearCache(10)));
  }

  @Behaviour
  void itIsBoundedByWeight() {
    assertKeepsAtMost(10, fleet.cache(options -> options.nearCache(1_000, (key, value) -> 100)));
  }

  private static void assertKeepsAtMost(long entries, SharedCache cache) {
    await(cache.here().putAll(valuesOf(keys(200))));
    eventually(() -> {
      long before = cache.here().stats().nearHits();
      assertThat(await(cache.here().getAll(keys(200), unexpected()))).hasSize(200);
      assertThat(cache.here().stats().nearHits() - before).isBetween(1L, entries);
    });
  }

  @Behaviour
  void aWeigherThatThrowsNeverLeavesAReadHanging() {
    SharedCache cache =
        fleet.cache(options -> options.nearCache(100, (key, value) -> Integer.parseInt(value)));
    await(cache.here().putAll(Map.of("bad", "not a number", "negative", "-1", "good", "1")));

    for (String key : List.of("bad", "negative")) {
      assertThat(await(cache.here().get(key).hasElement().onErrorReturn(true))).isTrue();
    }
    cache.awaitNearHit("good");
  }

  @Behaviour
  void itFollowsFlushall() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = holding(own, "v");

      own.server().commands().flushall();

      cache.awaitValue("k", null);
    }
  }

  @Behaviour
  void itDropsWhatChangedAroundAClientKillAndRecoversUnaided() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = holding(own, "old");
      RedisCommands<String, String> redis = own.server().commands();

      // One transaction, so that the delete falls where no connection can hear of it.
      redis.multi();
      redis.clientKill(KillArgs.Builder.typeNormal().skipme());
      redis.del(cache.here().name() + ":k");
      redis.exec();

      cache.awaitValue("k", null);
      eventually(() -> assertThat(own.here().isAvailable() && own.there().isAvailable()).isTrue());
      await(cache.there().put("k", "new").retry(5));
      cache.awaitNearHit("k");
      assertThat(await(cache.here().get("k"))).isEqualTo("new");
      await(cache.there().put("k", "newer"));
      cache.awaitValue("k", "newer");
    }
  }

  @Behaviour
  void itStopsServingWithinTwoSecondsOfASilentLinkAndRecoversUnaided() {
    try (TcpProxy network = TcpProxy.to(fleet.server());
        Rekindle remote = connect(patient(network.uri()))) {
      SharedCache direct = fleet.cache();
      SharedCache cache =
          new SharedCache(
              strings(remote, direct.here().name()).ttl(TTL).nearCache(100).build(),
              direct.there(),
              direct.redis());
      await(cache.there().put("k", "old"));
      cache.awaitNearHit("k");

      network.blackHole();
      await(cache.there().put("k", "new"));
      await(Mono.delay(Duration.ofSeconds(2)));
      CompletableFuture<String> read = cache.here().get("k").toFuture();
      network.heal();

      assertThat(await(read)).isNotEqualTo("old");
      cache.awaitValue("k", "new");
      cache.awaitNearHit("k");
    }
  }

  @Behaviour
  void withoutTrackingANearCacheIsAClearErrorAndWaitersPoll() {
    try (Fleet own = Fleet.onOwnServer("--rename-command", "CLIENT", "")) {
      SharedCache near = own.cache(options -> options.nearCache(100));
      for (Mono<String> read : List.of(near.here().get("k"), near.here().get("k", loading("v")))) {
        assertThat(failureOf(read))
            .isInstanceOf(RedisSetupException.class)
            .hasMessageContaining("CLIENT TRACKING");
      }

      SharedCache plain = own.cache();
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> holder = plain.here().get("k", loader).toFuture();
      loader.call(1);
      CompletableFuture<String> waiter = plain.there().get("k", unexpected()).toFuture();
      awaitCount(plain.there(), CacheStats::leaseWaits, 1);
      loader.call(1).complete("v");
      assertThat(await(holder)).isEqualTo("v");
      assertThat(await(waiter)).isEqualTo("v");
    }
  }

  @Behaviour
  void hitsOfACacheWithoutOneAreNotTracked() {
    try (Fleet own = Fleet.onOwnServer()) {
      SharedCache cache = own.cache();
      await(cache.here().putAll(valuesOf(keys(50))));

      assertThat(await(cache.there().getAll(keys(50), unexpected()))).hasSize(50);

      assertThat(own.server().info("tracking_total_keys")).isEqualTo("0");
    }
  }

  @Behaviour
  void keysThatExpireInTheMiddleOfABatchedReadDoNotDisturbTheOthers() {
    // Redis 6.2 puts the push for such a key inside the reply of the MGET that met it.
    SharedCache cache = fleet.cache(options -> options.nearCache(1));
    // Among this many, Redis's own sampling leaves the expired keys to the read.
    await(cache.there().putAll(valuesOf(keys(5_000))));
    Map<String, String> lasting = valuesOf(keys(40));
    Instant deadline = cache.redis().now().plusMillis(500);
    for (int i = 0; i < 40; i += 2) {
      await(cache.there().put("k" + i, "brief", deadline));
      lasting.remove("k" + i);
    }
    Mono<Map<String, String>> read = cache.here().getAll(keys(40), loading(Map.of()));
    await(read);

    cache.redis().awaitTime(deadline.plusMillis(5));

    assertThat(await(read)).isEqualTo(lasting);
    assertThat(cache.here().stats().fallbacks()).isZero();
  }
}
