package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * After a long run of misses, a get asks for the lease without reading first. Counts commands, so
 * its tests do not overlap.
 */
class ColdCacheTest extends OnOneServer {
  private static final int MISSES = 300;

  private static void missOften(ReactiveCache<String, String> cache) {
    await(cache.getAll(keys(MISSES), Loaders::loadAll));
  }

  private SharedCache cold() {
    SharedCache cache = fleet.cache();
    missOften(cache.here());
    fleet.server().commands().configResetstat();
    return cache;
  }

  /** Each commit reads its keys too. */
  private long readsBeside(int commits) {
    return fleet.calls("mget") - commits;
  }

  @Test
  void readsAreSkippedUntilAKeyHoldsAValue() {
    ReactiveCache<String, String> cache = cold().here();

    assertThat(await(cache.get("new", loading("v")))).isEqualTo("v");
    assertThat(readsBeside(1)).isZero();

    assertThat(await(cache.get("new", unexpected()))).isEqualTo("v");
    assertThat(await(cache.get("newer", loading("w")))).isEqualTo("w");
    assertThat(readsBeside(2)).isEqualTo(2);
    assertThat(cache.stats())
        .extracting(CacheStats::hits, CacheStats::misses, CacheStats::loads)
        .containsExactly(1L, MISSES + 2L, 3L);
  }

  @Test
  void aLoadOnAnotherInstanceIsStillWaitedFor() {
    SharedCache cache = cold();
    ManualLoader<String, String> loader = new ManualLoader<>();
    cache.there().get("new", loader).subscribe();
    loader.call(1);

    CompletableFuture<String> waiter = cache.here().get("new", unexpected()).toFuture();
    awaitCount(cache.here(), CacheStats::leaseWaits, 1);
    loader.call(1).complete("theirs");

    assertThat(await(waiter)).isEqualTo("theirs");
  }

  @Test
  void aLoadThatSkippedItsReadIsStillSharedAndVoidedByAWrite() {
    SharedCache cache = cold();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<Long> callers =
        cache
            .here()
            .get("new", loader)
            .mergeWith(cache.here().get("new", loader))
            .count()
            .toFuture();
    loader.call(1);
    awaitCount(cache.here(), CacheStats::coalesced, 1);

    await(cache.there().put("new", "written"));
    loader.call(1).complete("old");

    assertThat(await(callers)).isEqualTo(2);
    assertThat(loader.count()).isOne();
    assertThat(await(cache.there().get("new"))).isEqualTo("written");
  }

  @Test
  void aBulkReadOfStoredAndNewKeysLoadsOnlyTheNewOnesInOneCall() {
    SharedCache cache = cold();
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    List<String> wanted = keys(2 * MISSES);

    CompletableFuture<Map<String, String>> all =
        cache.here().getAll(wanted.stream().sorted().toList(), bulk).toFuture();
    assertThat(bulk.call(1).key()).hasSameElementsAs(wanted.subList(MISSES, 2 * MISSES));
    bulk.call(1).complete(valuesOf(bulk.call(1).key()));

    assertThat(await(all)).isEqualTo(valuesOf(wanted));
  }

  @Test
  void aFullRedisStillServesTheHit() {
    SharedCache cache = cold();
    fleet.server().commands().configSet("maxmemory", "1");
    try {
      assertThat(await(cache.here().get("k0", unexpected()))).isEqualTo("value of k0");
    } finally {
      fleet.server().commands().configSet("maxmemory", "0");
    }
  }

  @Test
  void aRequestThatReachesRedisAfterItsTimeoutLeavesNoLease() {
    try (Rekindle hasty = Fleet.connect(Rekindle.builder().uri(fleet.server().uri()))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(hasty, Fleet.uniqueName()).ttl(Fleet.TTL).build();
      missOften(cache);

      fleet.server().freeze();
      try {
        assertThat(await(cache.get("new", loading("v")))).isEqualTo("v");
      } finally {
        fleet.server().thaw();
      }

      eventually(() -> assertThat(hasty.isAvailable()).isTrue());
      assertThat(fleet.keyspace(cache).keys()).doesNotContain(cache.name() + ":new");
    }
  }
}
