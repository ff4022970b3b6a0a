package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ClusterReshardingTest {
  private static final List<String> KEYS = Tour.keys(100);

  @AutoClose private static final RedisCluster CLUSTER = RedisCluster.startWithoutReplicas();

  /** One partition puts a whole cache in the slot that a test moves. */
  @AutoClose private final Rekindle oneSlot = patient().uri(CLUSTER.uri()).partitions(1).connect();

  private RedisCluster.Migration stalled;

  @AfterEach
  void reset() {
    finishMigration();
    CLUSTER.primaries().forEach(primary -> primary.commands().flushall());
  }

  @Test
  void keysAreSpreadEvenlyOverThePrimaries() {
    try (RedisCluster untouched = RedisCluster.startWithoutReplicas();
        Rekindle rekindle = connected(untouched.uri())) {
      result(strings(rekindle, "c").build().putAll(Tour.echo(Tour.keys(30_000))));

      assertThat(untouched.primaries())
          .allSatisfy(
              primary -> assertThat(primary.commands().dbsize()).isBetween(9_000L, 11_000L));
    }
  }

  @Test
  void writersReadTheirWritesWithoutAnErrorWhileSlotsMove() {
    try (Rekindle rekindle = connected(CLUSTER.uri())) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").nearCache(1000).build();
      result(cache.putAll(Tour.echo(Tour.keys(2000))));
      AtomicBoolean moving = new AtomicBoolean(true);
      AtomicInteger versions = new AtomicInteger();
      CompletableFuture<Long> traffic =
          Flux.fromIterable(KEYS)
              .flatMap(key ->
                  Mono.defer(() -> writeAndRead(cache, key, "v" + versions.incrementAndGet()))
                      .repeat(moving::get))
              .count()
              .toFuture();

      slotsOf("c:*").stream().limit(16).forEach(slot -> CLUSTER.moveSlot(slot, elsewhere(slot)));
      moving.set(false);

      assertThat(traffic).succeedsWithin(PATIENCE);
      assertThat(cache.stats().fallbacks()).isZero();
      assertThat(
              CLUSTER.primaries().stream()
                  .mapToLong(node -> node.commands().keys("c:*").size())
                  .sum())
          .isEqualTo(2000);
    }
  }

  @Test
  void aPrimaryCanJoinTakeASlotAndLeaveAgain() {
    ReactiveCache<String, String> cache = strings(oneSlot, "c").failClosed().build();
    result(cache.putAll(Tour.echo(KEYS)));
    int slot = slotsOf("c:*").get(0);
    RedisServer home = CLUSTER.ownerOf(slot);

    RedisServer added = CLUSTER.addPrimary();
    CLUSTER.moveSlot(slot, added);
    // First, before any redirection has told the client of the new node.
    result(cache.clear());
    assertThat(read(cache, KEYS)).isEmpty();
    eventually().until(() -> added.commands().keys("c:*").isEmpty());
    result(cache.putAll(Tour.echo(KEYS)));
    assertThat(added.commands().keys("c:*")).hasSameSizeAs(KEYS);

    CLUSTER.moveSlot(slot, home);
    CLUSTER.remove(added);
    Clients.insist(cache.put("k0", "k0"));
    assertThat(read(cache, KEYS)).isEqualTo(Tour.echo(KEYS));
    Clients.insist(cache.clear());
    assertThat(read(cache, KEYS)).isEmpty();
    eventually().until(() -> slotsOf("c:*").isEmpty());
  }

  @Test
  void readsLoadsAndWritesWorkWhileAMigrationIsStalled() {
    ReactiveCache<String, String> cache = strings(oneSlot, "c").failClosed().build();
    result(cache.putAll(Tour.echo(KEYS)));
    stallMigration("c:*");

    List<String> more = Tour.keys(150);
    assertThat(result(cache.getAll(more, missing -> Mono.just(Tour.echo(missing)))))
        .isEqualTo(Tour.echo(more));
    assertThat(cache.stats().hits()).isEqualTo(KEYS.size());
    result(Flux.fromIterable(more).flatMap(key -> writeAndRead(cache, key, "new")).then());
    result(cache.invalidateAll(KEYS));
    finishMigration();

    assertThat(read(cache, more))
        .hasSize(50)
        .allSatisfy((key, value) -> assertThat(value).isEqualTo("new"));
  }

  @Test
  void largeValuesAreWrittenAndLoadedWhileAMigrationIsStalled() {
    ReactiveCache<String, String> cache = strings(oneSlot, "c").failClosed().build();
    String large = "x".repeat(10_000);
    result(cache.putAll(Tour.echo(KEYS)));
    stallMigration("c:*");

    result(Flux.fromIterable(KEYS).flatMap(key -> writeAndRead(cache, key, key + large)).then());
    result(cache.get("loaded", _ -> Mono.just(large)));
    finishMigration();

    assertThat(read(cache, KEYS))
        .hasSameSizeAs(KEYS)
        .allSatisfy((key, value) -> assertThat(value).isEqualTo(key + large));
    assertThat(result(cache.get("loaded"))).isEqualTo(large);
    assertThat(slotsOf("*staged*")).isEmpty();
  }

  @Test
  void clearFindsKeysOnBothSidesOfAStalledMigration() {
    ReactiveCache<String, String> cache = strings(oneSlot, "c").failClosed().build();
    result(cache.putAll(Tour.echo(KEYS)));
    stallMigration("c:*");

    result(cache.clear());

    assertThat(read(cache, KEYS)).isEmpty();
    eventually().until(() -> slotsOf("c:*").isEmpty());
  }

  /** Such a write needs its entry and its index on one node, so it has to wait. */
  @Test
  void indexedWritesAndEventsComeThroughOnceAMigrationEnds() {
    ExpiringCache<String, String> due =
        strings(oneSlot, "due").tags((key, value) -> List.of("all")).reliableExpiry().build();
    Set<String> expired = ConcurrentHashMap.newKeySet();
    result(Flux.fromIterable(KEYS).flatMap(key -> due.put(key, key, Duration.ofMillis(1))).then());
    stallMigration("due~*");

    due.onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.value())));
    long refusals = refusals();
    CompletableFuture<Void> write = due.put("late", "late", Duration.ofMillis(1)).toFuture();
    eventually().until(() -> write.isDone() || refusals() > refusals);
    finishMigration();

    assertThat(write).succeedsWithin(PATIENCE);
    eventually().untilAsserted(() -> assertThat(expired).hasSize(KEYS.size() + 1));
  }

  @Test
  void writesToOneKeyKeepTheirOrderWhileAMigrationIsStalled() {
    ReactiveCache<String, String> cache = strings(oneSlot, "c").failClosed().build();
    result(cache.putAll(Tour.echo(KEYS)));
    stallMigration("c:*");

    // The puts fill a batch, which is refused and split, and the invalidation is sent by itself.
    Mono<Void> puts = cache.putAll(Tour.echo(Tour.keys(128)));
    result(cache.get("k0").then(Mono.when(puts, cache.invalidate("k0"))));

    assertThat(read(cache, KEYS)).hasSize(KEYS.size() - 1).doesNotContainKey("k0");
  }

  @Test
  void aStalledMigrationHoldsUpNoOtherPartitionsEvents() {
    try (Rekindle rekindle = ready(patient().uri(CLUSTER.uri()).partitions(2).connect())) {
      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
      result(Flux.range(0, 400).flatMap(i -> due.put("k" + i, "v", Duration.ofMillis(1))).then());
      stallMigration("due~*");
      Set<String> expired = ConcurrentHashMap.newKeySet();

      due.onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.key())));

      eventually().untilAsserted(() -> assertThat(expired).hasSizeGreaterThan(150));
      finishMigration();
      eventually().untilAsserted(() -> assertThat(expired).hasSize(400));
    }
  }

  @Test
  void writesThatWaitForAStalledMigrationGiveUpTogetherAndRetryGently() {
    try (Rekindle rekindle =
        ready(
            patient()
                .connectTimeout(Duration.ofSeconds(1))
                .uri(CLUSTER.uri())
                .partitions(1)
                .connect())) {
      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
      result(due.expiryStats().then(due.putAll(Tour.echo(KEYS))));
      stallMigration("due~*");
      long before = refusals();

      assertThatThrownBy(() -> result(due.putAll(Tour.echo(Tour.keys(100_000)))))
          .isInstanceOf(RedisUnavailableException.class);

      assertThat(refusals() - before).isLessThan(5_000);
    }
  }

  @Test
  void aNearCacheFollowsItsKeysToTheirNewPrimary() {
    ReactiveCache<String, String> near = strings(oneSlot, "c").nearCache(1000).build();
    result(near.putAll(Tour.echo(KEYS)));
    eventually().until(() -> read(near, KEYS).size() == KEYS.size() && near.stats().nearHits() > 0);
    stallMigration("c:*");
    assertThat(read(near, KEYS)).isEqualTo(Tour.echo(KEYS));
    finishMigration();
    assertThat(read(near, KEYS)).isEqualTo(Tour.echo(KEYS));

    CLUSTER.primaries().forEach(node -> node.commands().keys("c:*").forEach(node.commands()::del));

    eventually().until(() -> read(near, KEYS).isEmpty());
  }

  private static Mono<String> writeAndRead(
      ReactiveCache<String, String> cache, String key, String value) {
    return cache
        .put(key, value)
        .then(cache.get(key))
        .single()
        .doOnNext(read -> assertThat(read).isEqualTo(value));
  }

  private static Map<String, String> read(ReactiveCache<String, String> cache, List<String> keys) {
    return result(
        Flux.fromIterable(keys)
            .flatMap(key -> cache.get(key).map(value -> Map.entry(key, value)))
            .collectMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Leaves half of the slot's keys on each side. */
  private void stallMigration(String pattern) {
    int slot = slotsOf(pattern).get(0);
    stalled = CLUSTER.beginMigration(slot, elsewhere(slot));
    assertThat(stalled.moveKeys(KEYS.size() / 2)).isEqualTo(KEYS.size() / 2);
  }

  private void finishMigration() {
    if (stalled != null) {
      stalled.finish();
      stalled = null;
    }
  }

  private static long refusals() {
    return CLUSTER.primaries().stream()
        .mapToLong(node -> Long.parseLong(node.info("total_error_replies")))
        .sum();
  }

  private static List<Integer> slotsOf(String pattern) {
    return CLUSTER.primaries().stream()
        .flatMap(node -> node.commands().keys(pattern).stream())
        .map(SlotHash::getSlot)
        .distinct()
        .toList();
  }

  private static RedisServer elsewhere(int slot) {
    List<RedisServer> primaries = CLUSTER.primaries();
    return primaries.get((primaries.indexOf(CLUSTER.ownerOf(slot)) + 1) % primaries.size());
  }
}
