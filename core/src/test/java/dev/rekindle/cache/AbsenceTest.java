package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.CacheStats;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

class AbsenceTest extends OnOneServer {
  private static final Duration REMEMBERED = Duration.ofMinutes(10);

  private SharedCache knowingAbsent(UnaryOperator<CacheBuilder<String, String>> options) {
    SharedCache cache = fleet.cache(builder -> options.apply(builder.cacheAbsent(REMEMBERED)));
    assertThat(await(cache.here().get("k", key -> Mono.empty()))).isNull();
    return cache;
  }

  @Behaviour
  void anAbsenceIsRememberedForItsOwnTtl() {
    SharedCache cache = knowingAbsent(options -> options);

    assertThat(await(cache.there().get("k", unexpected()))).isNull();
    assertThat(await(cache.there().getAll(List.of("k"), unexpected()))).isEmpty();
    assertThat(cache.there().stats().hits()).isEqualTo(2);
    assertThat(cache.redis().lifetime("k")).isBetween(REMEMBERED.minusMinutes(1), REMEMBERED);

    cache.redis().age("k", REMEMBERED);
    assertThat(await(cache.there().get("k", loading("v")))).isEqualTo("v");
  }

  @Behaviour
  void anAbsenceIsNotAValue() {
    SharedCache cache = knowingAbsent(options -> options);

    assertThat(await(cache.there().get("k"))).isNull();
    assertThat(await(cache.there().remainingTtl("k"))).isNull();
    assertThat(await(cache.there().expire("k", TTL))).isFalse();
    assertThat(await(cache.there().putIfAbsent("k", "v"))).isTrue();
    assertThat(await(cache.here().get("k", unexpected()))).isEqualTo("v");
  }

  @Behaviour
  void invalidationForgetsAnAbsenceInTheNearCacheToo() {
    SharedCache cache = knowingAbsent(options -> options.nearCache(10));
    assertThat(await(cache.here().get("k", unexpected()))).isNull();

    await(cache.there().invalidate("k"));

    eventually(() -> assertThat(await(cache.here().get("k", loading("v")))).isEqualTo("v"));
  }

  @Behaviour
  void gradedTiersDoNotProlongAnAbsence() {
    SharedCache cache =
        knowingAbsent(
            options -> options.cacheAbsent(Duration.ofMinutes(2)).tiers(ExpiryTiers.graded()));

    assertThat(cache.redis().lifetime("k")).isLessThanOrEqualTo(Duration.ofMinutes(2));
  }

  @Behaviour
  void getAllRemembersTheKeysThatItsLoaderOmitted() {
    SharedCache cache = fleet.cache(options -> options.cacheAbsent(REMEMBERED));

    await(cache.here().getAll(keys(2), loading(Map.of("k0", "v"))));

    assertThat(await(cache.there().getAll(keys(2), unexpected()))).isEqualTo(Map.of("k0", "v"));
  }

  @Behaviour
  void byDefaultAnEmptyResultLeavesNothingBehindForLong() {
    SharedCache cache = fleet.cache(options -> options.leaseTime(Duration.ofSeconds(3)));

    assertThat(await(cache.here().get("k", key -> Mono.empty()))).isNull();

    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }

  @Behaviour
  void aWaiterThatPollsIsNotStarvedByAnInstanceThatKeepsLoadingNothing() {
    try (Fleet own = Fleet.onOwnServer("--rename-command", "CLIENT", "")) {
      SharedCache cache = own.cache();
      ManualLoader<String, String> loader = new ManualLoader<>();
      Disposable busy = cache.here().get("k", loader).repeat().subscribe();
      loader.call(1);
      CompletableFuture<String> waiter = cache.there().get("k", key -> Mono.empty()).toFuture();
      awaitCount(cache.there(), CacheStats::leaseWaits, 1);
      // By now the polls are far apart, so the next lease is taken between two of them.
      await(Mono.delay(Duration.ofMillis(300)));

      loader.call(1).completeEmpty();

      assertThat(await(waiter)).isNull();
      busy.dispose();
    }
  }
}
