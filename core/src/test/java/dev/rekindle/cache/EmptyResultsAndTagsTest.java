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
    SharedCache cache = fleet.cache(EmptyResultsAndTagsTest::byValue);
    try (TcpProxy proxy = TcpProxy.to(fleet.server());
        Rekindle far = Fleet.connect(Fleet.patient(proxy.uri()))) {
      ReactiveCache<String, String> waiting =
          byValue(Fleet.strings(far, cache.here().name()).ttl(TTL)).build();
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
      loader.call(1);
      CompletableFuture<String> early = waiting.get("k", unexpected()).toFuture();
      awaitCount(waiting, CacheStats::leaseWaits, 1);
      await(waiting.get("a round trip"));

      proxy.stall();
      loader.call(1).completeEmpty();
      await(holder);
      await(cache.here().invalidateTag("red"));
      CompletableFuture<String> late = waiting.get("k", loading("red")).toFuture();
      awaitCount(waiting, CacheStats::coalesced, 1);
      proxy.heal();

      assertThat(await(early)).isNull();
      assertThat(await(late)).isEqualTo("red");
    }
  }

  /** Else a busy key's waiters would starve while tags are invalidated often. */
  @Behaviour
  void anOvertakenEmptyResultAnswersThoseWhoWaitedBeforeItsLoadBegan() {
    SharedCache cache = fleet.cache(EmptyResultsAndTagsTest::byValue);
    try (TcpProxy proxy = TcpProxy.to(fleet.server());
        Rekindle far = Fleet.connect(Fleet.patient(proxy.uri()))) {
      ReactiveCache<String, String> waiting =
          byValue(Fleet.strings(far, cache.here().name()).ttl(TTL)).build();
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> first = cache.here().get("k", loader).toFuture();
      loader.call(1);
      CompletableFuture<String> waiter = waiting.get("k", unexpected()).toFuture();
      awaitCount(waiting, CacheStats::leaseWaits, 1);

      // The wait must have begun before the second lease by more than the clocks' uncertainty.
      cache.redis().awaitTime(cache.redis().now().plusMillis(200));
      proxy.stall();
      await(cache.here().invalidateTag("blue"));
      loader.call(1).completeEmpty();
      await(first);
      CompletableFuture<String> second = cache.here().get("k", loader).toFuture();
      loader.call(2);
      await(cache.here().invalidateTag("blue"));
      loader.call(2).completeEmpty();
      await(second);
      proxy.heal();

      assertThat(await(waiter)).isNull();
    }
  }
}
