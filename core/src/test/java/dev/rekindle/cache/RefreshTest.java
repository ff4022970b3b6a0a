package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.CacheStats;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import reactor.core.publisher.Mono;

class RefreshTest extends OnOneServer {
  private static final Duration A_WHILE = Duration.ofMillis(200);

  @Behaviour
  void aReadBeforeTheLastThirdStartsNoRefresh() {
    SharedCache cache = fleet.cache(options -> options.noJitter().refreshAhead());
    cache.putAged("k", "v", Duration.ofMinutes(115));
    ManualLoader<String, String> loader = new ManualLoader<>();

    throughout(A_WHILE, () -> assertThat(await(cache.here().get("k", loader))).isEqualTo("v"));

    assertThat(loader.count()).isZero();
  }

  @Behaviour
  void refreshAheadIsOffByDefault() {
    SharedCache cache = fleet.cache();
    cache.putAged("k", "v", NEARLY_EXPIRED);
    ManualLoader<String, String> loader = new ManualLoader<>();

    throughout(A_WHILE, () -> assertThat(await(cache.here().get("k", loader))).isEqualTo("v"));

    assertThat(loader.count()).isZero();
  }

  @Behaviour
  void readsInTheLastThirdReturnAtOnceAndShareOneRefreshAcrossInstances() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    cache.putAged("k", "old", NEARLY_EXPIRED);
    Instant deadline = cache.redis().deadline("k");
    ManualLoader<String, String> loader = new ManualLoader<>();

    throughout(
        A_WHILE,
        () -> {
          assertThat(await(cache.here().get("k", loader))).isEqualTo("old");
          assertThat(await(cache.there().get("k", loader))).isEqualTo("old");
          assertThat(await(cache.there().get("k"))).isEqualTo("old");
        });
    loader.call(1).complete("new");

    cache.awaitValue("k", "new");
    assertThat(loader.count()).isOne();
    assertThat(cache.redis().deadline("k")).isAfter(deadline.plusSeconds(3_600));
    assertThat(cache.here().stats().refreshes() + cache.there().stats().refreshes()).isOne();
  }

  @Behaviour
  void theRefreshWindowIsAdjustable() {
    SharedCache cache = fleet.cache(options -> options.refreshAhead(0.9));
    cache.putAged("k", "old", Duration.ofMinutes(30));

    assertThat(await(cache.here().get("k", loading("new")))).isEqualTo("old");

    cache.awaitValue("k", "new");
  }

  @Behaviour
  void aNearHitStartsARefreshToo() {
    SharedCache cache = fleet.cache(options -> options.refreshAhead().nearCache(10));
    cache.putAged("k", "old", NEARLY_EXPIRED);
    cache.awaitNearHit("k");

    assertThat(await(cache.here().get("k", loading("new")))).isEqualTo("old");

    cache.awaitValue("k", "new");
  }

  @Behaviour
  void getAllRefreshesItsAgedKeysInOneLoaderCall() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    keys(3).forEach(key -> cache.putAged(key, "old", NEARLY_EXPIRED));
    await(cache.here().put("k3", "fresh"));
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();

    assertThat(await(cache.here().getAll(keys(4), bulk)).values())
        .containsExactly("old", "old", "old", "fresh");

    assertThat(bulk.call(1).key()).containsExactlyInAnyOrderElementsOf(keys(3));
    bulk.call(1).complete(valuesOf(keys(3)));
    cache.awaitValue("k2", "value of k2");
  }

  @Behaviour
  void failedRefreshesKeepTheValueAndBackOffAcrossInstances() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    cache.putAged("k", "old", NEARLY_EXPIRED);
    List<Long> attempts = new CopyOnWriteArrayList<>();
    Function<String, Mono<String>> loader =
        key -> {
          attempts.add(System.nanoTime());
          return attempts.size() <= 3 ? Mono.error(new IOException()) : Mono.just("new");
        };

    eventually(() -> {
      assertThat(await(cache.there().get("k", loader).single())).isIn("old", "new");
      assertThat(await(cache.here().get("k", loader).single())).isEqualTo("new");
    });

    assertThat(attempts).hasSize(4);
    for (int i = 0; i < 3; i++) {
      assertThat(Duration.ofNanos(attempts.get(i + 1) - attempts.get(i)))
          .isGreaterThan(Duration.ofMillis(240L << i));
    }
  }

  @Behaviour
  void aFailedRefreshLeavesTheDeadlineAsItWas() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    cache.putAged("k", "old", NEARLY_EXPIRED);
    Duration left = await(cache.here().remainingTtl("k"));

    await(cache.here().get("k", failing(new IOException())));
    eventually(() -> assertThat(cache.redis().kind("k")).isEqualTo('B'));

    assertThat(await(cache.there().remainingTtl("k")))
        .isBetween(left.minusMinutes(1), left.plusSeconds(5));
    assertThat(await(cache.there().putIfAbsent("k", "other"))).isFalse();
    assertThat(await(cache.there().remove("k"))).isEqualTo("old");
  }

  @Behaviour
  void aValueUnderRefreshIsStillLiveForEveryOperation() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    cache.putAged("k", "old", NEARLY_EXPIRED);
    ManualLoader<String, String> loader = new ManualLoader<>();
    await(cache.here().get("k", loader));
    loader.call(1);

    assertThat(await(cache.there().putIfAbsent("k", "other"))).isFalse();
    assertThat(await(cache.there().remainingTtl("k")))
        .isBetween(Duration.ofMinutes(5), Duration.ofMinutes(31));
    assertThat(await(cache.there().remove("k"))).isEqualTo("old");
    loader.call(1).complete("overtaken");

    awaitCount(cache.here(), CacheStats::refusedCommits, 1);
    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Behaviour
  void aMissWaitsForTheRefreshThatOutlivedItsEntry() {
    SharedCache cache = fleet.cache(options -> options.refreshAhead(0.99));
    Instant deadline = cache.redis().now().plusSeconds(2);
    await(cache.here().put("k", "old", deadline));
    cache.redis().awaitTime(deadline.minusMillis(1_900));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> trigger = cache.here().get("k", loader).toFuture();
    loader.call(1);
    cache.redis().awaitTime(deadline);

    assertThat(await(cache.there().get("k"))).isNull();
    CompletableFuture<String> local = cache.here().get("k", loader).toFuture();
    CompletableFuture<String> remote = cache.there().get("k", loader).toFuture();
    awaitCount(cache.there(), CacheStats::leaseWaits, 1);
    loader.call(1).complete("new");

    assertThat(await(local)).isEqualTo("new");
    assertThat(await(remote)).isEqualTo("new");
    assertThat(await(trigger)).isNotNull();
    assertThat(loader.count()).isOne();
  }

  @Behaviour
  void aRefreshThatFindsNothingRemovesTheValue() {
    SharedCache cache = fleet.cache(CacheBuilder::refreshAhead);
    cache.putAged("k", "old", NEARLY_EXPIRED);

    assertThat(await(cache.here().get("k", key -> Mono.empty()))).isEqualTo("old");

    cache.awaitValue("k", null);
  }

  @Behaviour
  void aHungRefreshIsCancelledAtTheLoadTimeoutAndKeepsTheValue() {
    SharedCache cache = fleet.cache(options -> options.refreshAhead().loadTimeout(A_WHILE));
    cache.putAged("k", "old", NEARLY_EXPIRED);
    ManualLoader<String, String> hung = new ManualLoader<>();

    await(cache.here().get("k", hung));

    hung.call(1).awaitCancellation();
    assertThat(await(cache.there().get("k"))).isEqualTo("old");
  }

  @Behaviour
  void revalidateEveryRepairsAMissedUpdateOfAnEntryThatNeverExpires() {
    SharedCache cache = fleet.build(options -> options.neverExpire().revalidateEvery(TTL).build());
    cache.putAged("young", "old", NEARLY_EXPIRED);
    cache.putAged("due", "old", JUST_EXPIRED);

    assertThat(await(cache.here().get("young", loading("new")))).isEqualTo("old");
    assertThat(await(cache.here().get("due", loading("new")))).isEqualTo("old");

    cache.awaitValue("due", "new");
    assertThat(await(cache.here().get("young"))).isEqualTo("old");
    assertThat(cache.redis().nativeTtlMillis("due")).isEqualTo(-1);
  }

  @Behaviour
  void aFailedRevalidationNeverGivesAnEverlastingEntryATtl() {
    SharedCache cache = fleet.build(options -> options.neverExpire().revalidateEvery(TTL).build());
    cache.putAged("k", "old", JUST_EXPIRED);
    ManualLoader<String, String> loader = new ManualLoader<>();
    await(cache.here().get("k", loader));
    loader.call(1);
    assertThat(cache.redis().nativeTtlMillis("k")).isEqualTo(-1);

    loader.call(1).fail(new IOException());

    eventually(() -> assertThat(cache.redis().kind("k")).isEqualTo('B'));
    assertThat(cache.redis().nativeTtlMillis("k")).isEqualTo(-1);
    assertThat(await(cache.there().get("k"))).isEqualTo("old");
  }
}
