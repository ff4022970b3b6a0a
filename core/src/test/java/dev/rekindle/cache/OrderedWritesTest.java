package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Values from the source that reach the cache in another order than they left it. */
class OrderedWritesTest extends OnOneServer {
  @SuppressWarnings("unchecked")
  private static OrderedWrites<String, String> ordered(ReactiveCache<String, String> cache) {
    return (OrderedWrites<String, String>) cache;
  }

  private static void writeThrough(ReactiveCache<String, String> cache, String value, long began) {
    await(ordered(cache).writeThrough("k", value, EntryTerms.NONE, began));
  }

  private static void fill(ReactiveCache<String, String> cache, String value, long began) {
    await(ordered(cache).fill("k", value, EntryTerms.NONE, began));
  }

  private SharedCache tagged() {
    return fleet.cache(options -> options.tags((key, value) -> List.of("tag of " + key)));
  }

  @Behaviour
  void aWriteWhoseReplyComesLastDoesNotLeaveItsOlderValue() {
    for (SharedCache cache : List.of(fleet.cache(), tagged())) {
      long first = System.nanoTime();
      writeThrough(cache.there(), "newer", System.nanoTime());

      writeThrough(cache.here(), "older", first);

      assertThat(await(cache.there().get("k"))).isNull();
    }
  }

  @Behaviour
  void writesThatFollowEachOtherAreAllStored() {
    SharedCache cache = fleet.cache();
    for (String value : keys(100)) {
      await(value.endsWith("0") ? cache.here().clear() : cache.here().invalidate("other"));
      writeThrough(cache.here(), "before", System.nanoTime());
      writeThrough(cache.here(), value, System.nanoTime());
      assertThat(await(cache.there().get("k"))).isEqualTo(value);
    }
  }

  @Behaviour
  void whatATransactionReadIsStoredOnlyIfNothingCoveredItsKeyMeanwhile() {
    Map<Function<ReactiveCache<String, String>, Mono<?>>, Boolean> stores =
        Map.of(
            other -> other.invalidate("k"),
            false,
            other -> other.put("k", "v").then(other.remove("k")),
            false,
            other -> other.invalidateTag("tag of k"),
            false,
            ReactiveCache::clear,
            false,
            other -> other.invalidate("other"),
            true,
            other -> other.invalidateTag("tag of other"),
            true);

    stores.forEach((meanwhile, stored) -> {
      SharedCache cache = tagged();
      long began = System.nanoTime();
      await(meanwhile.apply(cache.there()));

      fill(cache.here(), "read", began);

      assertThat(await(cache.there().get("k"))).isEqualTo(stored ? "read" : null);
    });
  }

  @Behaviour
  void aChangeThatHasDroppedOutOfTheRecordStillCounts() {
    SharedCache cache = fleet.cache();
    long began = System.nanoTime();
    await(
        cache
            .there()
            .invalidate("k")
            .thenMany(cache.there().invalidate("other").repeat(520))
            .then());

    fill(cache.here(), "read", began);

    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Behaviour
  void onAServerThatEvictsAMissingRecordProvesNothing() {
    try (Fleet own = Fleet.onOwnServer("--maxmemory-policy", "allkeys-lru")) {
      SharedCache cache = own.cache();
      await(cache.there().put("opens", "the partition"));
      cache.redis().awaitTime(cache.redis().now().plusMillis(100));
      long began = System.nanoTime();
      await(cache.there().invalidate("k"));
      own.server().commands().del(cache.here().name() + "#changes");

      fill(cache.here(), "old", began);

      assertThat(await(cache.there().get("k"))).isNull();
      fill(cache.here(), "new", System.nanoTime());
      assertThat(await(cache.there().get("k"))).isEqualTo("new");
    }
  }

  @Behaviour
  void anExpiringCacheKeepsTheValueThatOvertookAWriteAndSaysSo() {
    for (int laterBatches : List.of(0, 520)) {
      SharedCache cache = expiring();
      long first = System.nanoTime();
      cache.redis().awaitTime(cache.redis().now().plusMillis(2));
      writeThrough(cache.there(), "newer", System.nanoTime());
      await(cache.there().invalidate("other").repeat(laterBatches).then());

      assertThatThrownBy(() -> writeThrough(cache.here(), "older", first))
          .hasMessageContaining("Either can be the newer");

      assertThat(await(cache.there().get("k"))).isEqualTo("newer");
      assertThat(await(cache.there().remainingTtl("k"))).isPositive();
    }
  }

  @Behaviour
  void anExpiringCacheStoresWhateverHasNoRivalValue() {
    SharedCache cache = expiring();
    for (String value : keys(50)) {
      writeThrough(cache.here(), value, System.nanoTime());
    }
    long began = System.nanoTime();
    await(cache.there().invalidate("other").repeat(520).then());
    writeThrough(cache.here(), "slow", began);
    writeThrough(cache.there(), "slow", began);
    await(cache.there().invalidate("k"));

    writeThrough(cache.here(), "last", began);

    assertThat(await(cache.there().get("k"))).isEqualTo("last");
  }

  private SharedCache expiring() {
    return fleet.build(options -> options.ttl(TTL).reliableExpiry().build());
  }
}
