package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.CacheStats;
import dev.rekindle.EntryReport;
import dev.rekindle.EntryReport.State;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ExpiryTiers.Handling;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.testing.RedisCluster;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class InspectionTest {
  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  private static final Duration MOMENT = Duration.ofMillis(1);

  private final String name = uniqueName();

  private CacheBuilder<String, String> builder() {
    return Fleet.strings(FLEET.here(), name).ttl(Fleet.TTL);
  }

  private static EntryReport inspect(ReactiveCache<String, ?> cache) {
    return await(cache.admin().inspect("k"));
  }

  private static void awaitState(ReactiveCache<String, ?> cache, State state) {
    eventually(() -> assertThat(inspect(cache).state()).isEqualTo(state));
  }

  @Test
  void aFreshEntryShowsAllButItsValue() {
    ReactiveCache<String, String> cache =
        builder().tiers(ExpiryTiers.graded()).tags((_, _) -> List.of("shop:1", "é")).build();
    Instant deadline = Instant.now().plus(Fleet.TTL).truncatedTo(ChronoUnit.MILLIS);
    await(cache.put("k", "secret", deadline));
    CacheStats before = cache.stats();

    EntryReport report = inspect(cache);

    assertThat(report.state()).isEqualTo(State.FRESH);
    assertThat(report.isLoading()).isFalse();
    assertThat(report.redisKey()).isEqualTo(name + ":k");
    assertThat(report.age().orElseThrow()).isLessThan(Duration.ofMinutes(1));
    assertThat(report.deadline()).contains(deadline);
    assertThat(report.tier()).contains(Handling.INDEXED);
    assertThat(report.bytes()).isEqualTo(6);
    assertThat(report.tags()).containsExactly("shop:1", "é");
    assertThat(report.toString()).doesNotContain("secret");
    assertThat(cache.stats()).isEqualTo(before);
  }

  @Test
  void aKeyGoesFromAbsentThroughLoadingToKnownAbsent() {
    ReactiveCache<String, String> cache = builder().cacheAbsent(Fleet.TTL).build();
    assertThat(inspect(cache).state()).isEqualTo(State.ABSENT);
    assertThat(inspect(cache).age()).isEmpty();

    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> load = cache.get("k", loader).toFuture();
    loader.call(1);
    assertThat(inspect(cache).state()).isEqualTo(State.LOADING);

    loader.call(1).completeEmpty();
    await(load);
    assertThat(inspect(cache).state()).isEqualTo(State.KNOWN_ABSENT);
  }

  @Test
  void aStaleEntryShowsItsRefresh() {
    ReactiveCache<String, String> cache = builder().staleWhileRevalidate(Fleet.TTL).build();
    await(cache.put("k", "v", MOMENT));
    awaitState(cache, State.STALE);

    await(cache.get("k", _ -> Mono.never()));

    eventually(() -> assertThat(inspect(cache).isLoading()).isTrue());
    assertThat(inspect(cache).state()).isEqualTo(State.STALE);
  }

  @Test
  void anExpiringEntryIsDueUntilItsEventIsTaken() {
    ExpiringCache<String, String> cache = builder().reliableExpiry().build();
    await(cache.put("k", "v", MOMENT));
    awaitState(cache, State.DUE);
    assertThat(FLEET.server().commands().exists(inspect(cache).redisKey())).isOne();

    await(cache.expirations().next());

    assertThat(inspect(cache).state()).isEqualTo(State.ABSENT);
  }

  @Test
  void aClearedEntryIsAbsentAndOneThatNeverExpiresHasNoDeadline() {
    ReactiveCache<String, String> cache =
        FLEET.here().cache(name, String.class, String.class).neverExpire().build();
    await(cache.put("k", "v"));
    assertThat(inspect(cache).deadline()).isEmpty();
    assertThat(inspect(cache).tier()).isEmpty();

    await(cache.clear());

    assertThat(inspect(cache).state()).isEqualTo(State.ABSENT);
  }

  @Test
  void aForeignStringAndAnotherSchemaVersionAreUnreadable() {
    ReactiveCache<String, String> cache = builder().build();
    await(builder().schemaVersion(2).build().put("k", "v"));
    assertThat(inspect(cache).state()).isEqualTo(State.UNREADABLE);

    FLEET.server().commands().set(name + ":k", "a neighbour's");
    assertThat(inspect(cache).state()).isEqualTo(State.UNREADABLE);
    assertThat(cache.stats().unreadable()).isZero();
  }

  @Test
  void onAClusterTheNameHasTheKeysHashTag() {
    try (Fleet cluster = Fleet.on(RedisCluster.shared())) {
      ReactiveCache<Long, String> cache =
          cluster.here().cache(name, Long.class, String.class).ttl(Fleet.TTL).build();
      await(cache.put(42L, "v"));

      EntryReport report = await(cache.admin().inspectRaw("42"));

      assertThat(report.state()).isEqualTo(State.FRESH);
      assertThat(cluster.keyspace(cache).keys()).contains(report.redisKey());
    }
  }

  @Test
  void theSettingsAreThoseInEffect() {
    assertThat(builder().nearCache(5).jitter(MOMENT).build().admin().settings())
        .containsEntry("ttl", "PT3H")
        .containsEntry("jitter", "PT0.001S")
        .containsEntry("nearCache", "5")
        .containsEntry("loadTimeout", "PT30S")
        .containsEntry("tiers", "NATIVE")
        .doesNotContainKeys("staleIfError", "reliableExpiry");
    assertThat(builder().tiers(ExpiryTiers.graded()).build().admin().settings().get("tiers"))
        .startsWith("NATIVE up to PT1M, ROUNDED up to PT10M, ")
        .endsWith(", then INDEXED");
  }
}
