package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.TcpProxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A row is inserted and its tag invalidated, while a load is finding that there is no such row. */
class EmptyResultsAndTagsTest extends OnOneServer {
  private static CacheBuilder<String, String> byValue(CacheBuilder<String, String> options) {
    return options.tags((_, value) -> List.of(value));
  }

  @Behaviour
  void aCallerWhoJoinsAfterTheInvalidationLoadsAgain() {
    SharedCache cache = fleet.cache(EmptyResultsAndTagsTest::byValue);
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> early = cache.here().get("k", loader).toFuture();
    loader.call(1);

    await(cache.there().invalidateTag("red"));
    CompletableFuture<String> late = cache.here().get("k", loading("red")).toFuture();
    awaitCount(cache.here(), CacheStats::coalesced, 1);
    loader.call(1).completeEmpty();

    assertThat(await(early)).isNull();
    assertThat(await(late)).isEqualTo("red");
  }

  @Behaviour
  void soDoesOneOnAnotherInstanceEvenWithoutTags() {
    SharedCache cache = fleet.cache(EmptyResultsAndTagsTest::byValue);
    try (Rekindle older = Fleet.connect(Fleet.patient(fleet.server().uri()))) {
      for (ReactiveCache<String, String> other :
          List.of(cache.there(), Fleet.strings(older, cache.here().name()).ttl(TTL).build())) {
        String key = Fleet.uniqueName();
        ManualLoader<String, String> loader = new ManualLoader<>();
        CompletableFuture<String> early = cache.here().get(key, loader).toFuture();
        loader.call(1);

        await(cache.here().invalidateTag("red"));
        CompletableFuture<String> late = other.get(key, loading("red")).toFuture();
        awaitCount(other, CacheStats::leaseWaits, 1);
        loader.call(1).completeEmpty();

        assertThat(await(early)).isNull();
        assertThat(await(late)).isEqualTo("red");
      }
    }
  }

  @Behaviour
  void anInvalidationAfterTheCommitCountsOnAnInstanceThatStillWaits() {
    try (FarWaiter race = new FarWaiter()) {
      await(race.there.get("a round trip"));

      race.stallAndEndTheLoad();
      await(race.here.invalidateTag("red"));
      CompletableFuture<String> late = race.there.get("k", loading("red")).toFuture();
      awaitCount(race.there, CacheStats::coalesced, 1);
      race.proxy.heal();

      assertThat(await(race.waiter)).isNull();
      assertThat(await(late)).isEqualTo("red");
    }
  }

  /** Else a busy key's waiters would starve while tags are invalidated often. */
  @Behaviour
  void anOvertakenEmptyResultAnswersThoseWhoWaitedBeforeItsLoadBegan() {
    try (FarWaiter race = new FarWaiter()) {
      // The wait must have begun before the second lease by more than the clocks' uncertainty.
      race.cache.redis().awaitTime(race.cache.redis().now().plusMillis(200));
      await(race.here.invalidateTag("blue"));

      race.stallAndEndTheLoad();
      CompletableFuture<String> second = race.here.get("k", race.loader).toFuture();
      race.loader.call(2);
      await(race.here.invalidateTag("blue"));
      race.loader.call(2).completeEmpty();
      await(second);
      race.proxy.heal();

      assertThat(await(race.waiter)).isNull();
    }
  }

  /** One instance loads the key, and another waits for that behind a proxy. */
  private final class FarWaiter implements AutoCloseable {
    final SharedCache cache = fleet.cache(EmptyResultsAndTagsTest::byValue);
    final TcpProxy proxy = TcpProxy.to(fleet.server());
    final Rekindle far = Fleet.connect(Fleet.patient(proxy.uri()));
    final ReactiveCache<String, String> here = cache.here();
    final ReactiveCache<String, String> there =
        byValue(Fleet.strings(far, here.name()).ttl(TTL)).build();
    final ManualLoader<String, String> loader = new ManualLoader<>();
    final CompletableFuture<String> holder = here.get("k", loader).toFuture();
    final CompletableFuture<String> waiter;

    FarWaiter() {
      loader.call(1);
      waiter = there.get("k", unexpected()).toFuture();
      awaitCount(there, CacheStats::leaseWaits, 1);
    }

    void stallAndEndTheLoad() {
      proxy.stall();
      loader.call(1).completeEmpty();
      await(holder);
    }

    @Override
    public void close() {
      far.close();
      proxy.close();
    }
  }
}
