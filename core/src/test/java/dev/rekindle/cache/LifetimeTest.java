package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.LongSummaryStatistics;
import reactor.core.publisher.Mono;

class LifetimeTest extends OnOneServer {

  private static LongSummaryStatistics lifetimesInSeconds(SharedCache cache) {
    List<String> keys = keys(300);
    await(cache.here().putAll(valuesOf(keys.subList(0, 150))));
    await(cache.here().getAll(keys, Loaders::loadAll));
    return keys.stream()
        .mapToLong(key -> cache.redis().lifetime(key).toSeconds())
        .summaryStatistics();
  }

  @Behaviour
  void byDefaultATtlIsAnUpperBoundAndShortenedByUpToATenth() {
    LongSummaryStatistics spread =
        lifetimesInSeconds(fleet.cache(options -> options.ttl(Duration.ofSeconds(1_000))));

    assertThat(spread.getMin()).isBetween(900L, 915L);
    assertThat(spread.getMax()).isBetween(985L, 1_000L);
  }

  @Behaviour
  void jitterSpreadsBothWays() {
    LongSummaryStatistics spread =
        lifetimesInSeconds(
            fleet.cache(
                options -> options.ttl(Duration.ofMinutes(30)).jitter(Duration.ofMinutes(5))));

    assertThat(spread.getMin()).isBetween(1_500L, 1_590L);
    assertThat(spread.getMax()).isBetween(2_010L, 2_100L);
  }

  @Behaviour
  void jitterNeverMovesATtlByMoreThanHalf() {
    LongSummaryStatistics spread =
        lifetimesInSeconds(
            fleet.cache(
                options -> options.ttl(Duration.ofSeconds(1_000)).jitter(Duration.ofDays(1))));

    assertThat(spread.getMin()).isGreaterThanOrEqualTo(500);
    assertThat(spread.getMax()).isLessThanOrEqualTo(1_500);
  }

  @Behaviour
  void withoutJitterTtlsAreExactAndRedisFreesTheEntry() {
    SharedCache cache = fleet.cache(CacheBuilder::noJitter);
    await(cache.here().put("default", "v"));
    await(cache.here().put("own", "v", Duration.ofMinutes(7)));
    await(cache.here().put("brief", "v", Duration.ofNanos(1)));

    assertThat(cache.redis().lifetime("default")).isEqualTo(TTL);
    assertThat(cache.redis().lifetime("own")).isEqualTo(Duration.ofMinutes(7));
    assertThat(cache.redis().nativeTtlMillis("own")).isBetween(360_000L, 420_001L);
    eventually(() -> assertThat(cache.redis().keys()).hasSize(2));
  }

  @Behaviour
  void anAbsoluteDeadlineIsNeverJittered() {
    SharedCache cache = fleet.cache(options -> options.jitter(Duration.ofHours(1)));
    Instant deadline = cache.redis().now().plus(TTL);

    await(cache.here().put("k", "v", deadline));

    assertThat(cache.redis().deadline("k")).isEqualTo(deadline);
  }

  @Behaviour
  void aTtlCanBeComputedFromKeyAndValue() {
    SharedCache cache =
        fleet.cache(options ->
            options
                .noJitter()
                .ttl((key, value) -> Duration.ofHours(key.length() + value.length())));

    await(cache.here().put("a", "b"));
    await(cache.here().get("cc", loading("ddd")));

    assertThat(cache.redis().lifetime("a")).isEqualTo(Duration.ofHours(2));
    assertThat(cache.redis().lifetime("cc")).isEqualTo(Duration.ofHours(5));
  }

  @Behaviour
  void aComputedTtlThatIsNotPositiveFailsTheCallAndStoresNothing() {
    SharedCache cache = fleet.cache(options -> options.ttl((key, value) -> Duration.ZERO));

    for (Mono<?> call : List.of(cache.here().put("a", "v"), cache.here().get("b", loading("v")))) {
      assertThat(failureOf(call))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("computed ttl");
    }
    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }

  @Behaviour
  void entriesThatNeverExpireHaveNoTtlUnlessAWriteGivesThemOne() {
    SharedCache cache = fleet.build(options -> options.neverExpire().build());
    await(cache.here().get("loaded", loading("v")));
    await(cache.here().put("k", "v", TTL));
    assertThat(cache.redis().nativeTtlMillis("k")).isPositive();

    await(cache.here().put("k", "v"));

    assertThat(cache.redis().nativeTtlMillis("k")).isEqualTo(-1);
    assertThat(cache.redis().nativeTtlMillis("loaded")).isEqualTo(-1);
    assertThat(await(cache.there().remainingTtl("k"))).isEqualTo(ChronoUnit.FOREVER.getDuration());
  }

  @Behaviour
  void theLongestTtlWorks() {
    SharedCache cache = fleet.cache(CacheBuilder::noJitter);

    await(cache.here().put("k", "v", Duration.ofDays(36_500)));

    assertThat(await(cache.there().remainingTtl("k")))
        .isBetween(Duration.ofDays(36_499), Duration.ofDays(36_500));
  }
}
