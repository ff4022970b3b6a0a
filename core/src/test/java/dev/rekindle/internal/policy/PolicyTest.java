package dev.rekindle.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiryTiers;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
  private static final long MINUTE = 60_000;
  private static final double ALMOST_ONE = Math.nextDown(1.0);

  @Test
  void theDefaultJitterKeepsATtlPositiveAndAnUpperBound() {
    Random random = new Random(1);
    for (int i = 0; i < 10_000; i++) {
      long ttl = 1 + random.nextLong(1L << random.nextInt(1, 42));

      assertThat(Jitter.SHORTEN.apply(ttl, random.nextDouble())).isBetween(ttl - ttl / 10, ttl);
    }
  }

  @Test
  void aSpreadGoesBothWaysButNeverBeyondHalfTheTtl() {
    Jitter jitter = Jitter.around(5 * MINUTE);

    assertThat(jitter.apply(30 * MINUTE, 0)).isEqualTo(25 * MINUTE);
    assertThat(jitter.apply(30 * MINUTE, ALMOST_ONE)).isEqualTo(35 * MINUTE);
    assertThat(jitter.apply(2 * MINUTE, 0)).isEqualTo(MINUTE);
    assertThat(jitter.apply(1, 0)).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"60000,60000", "60001,600000", "600000,600000", "600001,3600000", "3600001,3600001"})
  void gradedTiersRoundUpOnlyBetweenAMinuteAndAnHour(long ttl, long lifetime) {
    Lifetimes lifetimes = new Lifetimes(TierBand.rounded(ExpiryTiers.graded()), Jitter.NONE);

    assertThat(lifetimes.of(ttl, 0.5)).isEqualTo(lifetime);
  }

  @Test
  void roundingDoesNotUndoJitter() {
    Lifetimes lifetimes = new Lifetimes(TierBand.rounded(ExpiryTiers.graded()), Jitter.SHORTEN);

    assertThat(lifetimes.of(2 * MINUTE, 0.5)).isEqualTo(570_000);
  }

  @Test
  void everyLifetimeButForeverHasExactlyOneIndexedTier() {
    List<TierBand> bands = TierBand.indexed(ExpiryTiers.indexed());

    for (TierBand band : bands) {
      assertThat(bands).filteredOn(each -> each.takes(band.floor() + 1)).containsExactly(band);
      assertThat(bands).filteredOn(each -> each.takes(band.bound())).containsExactly(band);
    }
    assertThat(bands.get(0).floor()).isZero();
    assertThat(bands).hasSize(7).noneMatch(band -> band.takes(Lifetimes.FOREVER));
  }

  @Test
  void aRefreshIsDueAtTheEarlierOfItsFractionAndItsPeriod() {
    assertThat(new Freshness(0, 0, 0, 0, 0).refreshAt(1_000, 900)).isEqualTo(1_900);
    assertThat(new Freshness(0.25, 0, 0, 0, 0).refreshAt(1_000, 800)).isEqualTo(1_600);
    assertThat(new Freshness(0.25, 100, 0, 0, 0).refreshAt(1_000, 800)).isEqualTo(1_100);
    assertThat(new Freshness(0, 0, 0, 0, 0).warmAt(1_000, 900)).isEqualTo(1_600);
  }

  @Test
  void eachStaleAgeAppliesOnlyToItsOwnCase() {
    Freshness freshness = new Freshness(0, 0, 10, 300, 20);

    assertThat(freshness.staleFor(false, false)).isEqualTo(10);
    assertThat(freshness.staleFor(false, true)).isEqualTo(20);
    assertThat(freshness.staleFor(true, false)).isEqualTo(300);
    assertThat(freshness.retention()).isEqualTo(300);
  }

  @Test
  void aBackoffDoublesUpToItsMaximumAndNeverOverflows() {
    Backoff backoff = new Backoff(250, 1_500);

    assertThat(IntStream.of(1, 2, 3, 4, 65, Integer.MAX_VALUE).mapToLong(backoff::after))
        .containsExactly(250L, 500L, 1_000L, 1_500L, 1_500L, 1_500L);
  }
}
