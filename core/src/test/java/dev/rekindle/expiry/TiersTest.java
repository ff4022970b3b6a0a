package dev.rekindle.expiry;

import static dev.rekindle.expiry.StoredCache.tier;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.entry;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ExpiryTiers.Handling;
import dev.rekindle.ExpiryTiers.Tier;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Where each table files an entry, and how an ordinary cache's indexed tiers are emptied. */
class TiersTest extends ExpiryFixture {
  private static final Duration DAY = Duration.ofDays(1);

  private CacheBuilder<String, String> graded(Rekindle instance) {
    return on(instance).noJitter().tiers(ExpiryTiers.graded());
  }

  private ReactiveCache<String, String> graded() {
    return graded(newInstance()).build();
  }

  private static void assertRemaining(ReactiveCache<String, String> cache, Duration expected) {
    assertThat(await(cache.remainingTtl("k"))).isBetween(expected.minus(PATIENCE), expected);
  }

  private Duration nativeTtl() {
    return Duration.ofMillis(stored.nativeTtls(":k").get(name + ":k"));
  }

  @Test
  void anOrdinaryCacheUsesNativeTtlsAndNoIndex() {
    Duration ttl = Duration.ofDays(90);

    await(ordinary().noJitter().build().put("k", "v", ttl));

    assertThat(stored.keys()).containsExactly(name + ":k");
    assertThat(nativeTtl()).isBetween(ttl.minus(PATIENCE), ttl.plusSeconds(1));
  }

  @ParameterizedTest
  @CsvSource({"PT1M, PT1M", "PT1M0.001S, PT10M", "PT10M, PT10M", "PT10M0.001S, PT1H", "PT1H, PT1H"})
  void gradedKeepsShortTtlsAndRoundsMiddleOnesUp(Duration ttl, Duration lifetime) {
    ReactiveCache<String, String> cache = graded();

    await(cache.put("k", "v", ttl));

    assertRemaining(cache, lifetime);
    assertThat(nativeTtl()).isBetween(lifetime.minus(PATIENCE), lifetime.plusSeconds(1));
    assertThat(stored.filed()).isEmpty();
  }

  @Test
  void aTtlIsRoundedOnceAtTheWriteAndNeverAgain() {
    ReactiveCache<String, String> cache = graded();
    await(cache.put("k", "v", Duration.ofMinutes(11)));
    stored.age(Duration.ofMinutes(55));

    assertThat(await(cache.get("k", key -> Mono.just("reloaded")))).isEqualTo("v");
    await(cache.reindex().then());
    assertRemaining(cache, Duration.ofMinutes(5));

    await(cache.expire("k", Duration.ofMinutes(2)));
    assertRemaining(cache, Duration.ofMinutes(2));
    await(cache.put("k", "v", stored.now().plus(Duration.ofMinutes(20))));
    assertRemaining(cache, Duration.ofMinutes(20));
  }

  @ParameterizedTest
  @CsvSource({
    "PT1H0.001S, 86400000",
    "P1D, 86400000",
    "P2D, 604800000",
    "P30D, 2592000000",
    "P31D, max"
  })
  void gradedIndexesLongTtlsWithANativeBackup(Duration ttl, String tier) {
    ReactiveCache<String, String> cache = graded();

    await(cache.put("k", "v", ttl));

    assertRemaining(cache, ttl);
    assertThat(stored.filed()).containsExactly(entry("k", tier));
    assertThat(stored.nativeTtls("[:#]*").values())
        .hasSize(2)
        .allSatisfy(millis ->
            assertThat(Duration.ofMillis(millis))
                .isBetween(ttl.minus(PATIENCE), ttl.plusMinutes(15)));
  }

  @Test
  void theBackupFreesEntriesAndIndexesWithNoJvmRunningButKeepsALongerEntrysIndex() {
    try (Rekindle instance = connect(stored.redis().uri())) {
      ReactiveCache<String, String> cache = graded(instance).build();
      await(cache.put("long", "v", Duration.ofDays(7)));
      await(cache.put("short", "v", Duration.ofDays(2)));
    }

    stored.age(Duration.ofDays(3));
    assertThat(stored.keys()).doesNotContain(name + ":short");
    assertThat(stored.filed()).containsKey("long");

    stored.age(Duration.ofDays(4).plus(HOUR));
    assertThat(stored.keys()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void gradedSweepsItsLongTiersWithNoSubscriber(Topology topology) {
    use(topology.shared());
    ReactiveCache<String, String> writer = graded();
    for (int days : new int[] {1, 5, 20, 50, 70}) {
      await(writer.put("days" + days, "v", Duration.ofDays(days)));
    }
    removeNativeBackups();
    stored.age(Duration.ofDays(60));

    graded();

    eventually(() -> assertThat(stored.filed()).containsOnlyKeys("days70"));
    assertThat(stored.nativeTtls(":*").keySet()).singleElement().asString().endsWith(":days70");
  }

  /** Leaves the sweep as the only thing that can delete a key. */
  private void removeNativeBackups() {
    stored.forEachKey("[:#]*", (server, key) -> server.commands().persist(key));
  }

  @Test
  void aSweepKeepsAStaleCopyUntilItsWindowEnds() {
    ReactiveCache<String, String> cache = graded(newInstance()).staleIfError(DAY).build();
    await(cache.put("stale", "v", Duration.ofDays(3)));
    await(cache.put("gone", "v", Duration.ofDays(2)));
    removeNativeBackups();
    stored.age(Duration.ofDays(3).plus(HOUR));

    graded(newInstance()).staleIfError(DAY).build();

    eventually(() -> assertThat(stored.filed()).containsOnlyKeys("stale"));
    assertThat(await(cache.get("stale", key -> Mono.error(new IllegalStateException()))))
        .isEqualTo("v");
  }

  @Test
  void rewritingMovesAnEntryBetweenTiersAndInvalidatingUnfilesIt() {
    ReactiveCache<String, String> cache = graded();
    await(cache.put("k", "v", DAY));

    await(cache.put("k", "v", Duration.ofDays(7)));
    assertThat(stored.filed()).containsExactly(entry("k", tier(Duration.ofDays(7))));
    await(cache.put("k", "v", HOUR));
    assertThat(stored.filed()).isEmpty();
    await(cache.expire("k", DAY));
    assertThat(stored.filed()).containsExactly(entry("k", tier(DAY)));
    await(cache.invalidate("k"));
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void reliableExpiryIndexesEveryTierAndSetsNoNativeTtl() {
    ExpiringCache<String, String> cache = expiring().build();
    List<Duration> bounds = ExpiryTiers.indexed().tiers().stream().map(Tier::upTo).toList();
    for (Duration bound : bounds) {
      await(cache.put(tier(bound), "v", bound));
    }
    await(cache.put("max", "v", Duration.ofDays(31)));
    putDue(cache, List.of("claimed"));
    claimOne(cache);

    Map<String, String> filed = stored.filed();
    assertThat(filed).hasSize(7).allSatisfy((key, tier) -> assertThat(tier).isEqualTo(key));
    assertThat(stored.nativeTtls("[:#]*").values()).containsOnly(-1L);
  }

  @Test
  void aTableOfYourOwnIsSweptAsTimePasses() {
    List<Tier> tiers =
        List.of(
            new Tier(Duration.ofMillis(50), Handling.INDEXED),
            new Tier(Duration.ofMillis(200), Handling.INDEXED));
    ExpiringCache<String, String> cache =
        expiring().tiers(ExpiryTiers.of(tiers, Handling.INDEXED)).build();
    Inbox<String> expired = new Inbox<>();
    cache.onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.key())));
    letPass(Duration.ofMillis(100));

    for (int millis : new int[] {20, 120, 300}) {
      await(cache.put("k" + millis, "v", Duration.ofMillis(millis)));
    }

    assertThat(expired.next(3)).containsExactlyInAnyOrder("k20", "k120", "k300");
  }

  @Test
  void aMalformedTableIsRefused() {
    Tier hour = new Tier(HOUR, Handling.NATIVE);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> ExpiryTiers.of(List.of(hour, hour), Handling.NATIVE))
        .withMessageContaining("must ascend");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ExpiryTiers.of(List.of(hour), Handling.ROUNDED))
        .withMessageContaining("no bound to round up to");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Tier(Duration.ZERO, Handling.NATIVE))
        .withMessageContaining("bound");
  }

  @Test
  void optionsThatContradictReliableExpiryAreRefusedByName() {
    Rekindle instance = newInstance();
    Map<String, UnaryOperator<CacheBuilder<String, String>>> options =
        Map.of(
            "jitter", cache -> cache.jitter(HOUR),
            "refreshAhead", CacheBuilder::refreshAhead,
            "revalidateEvery", cache -> cache.revalidateEvery(HOUR),
            "staleWhileRevalidate", cache -> cache.staleWhileRevalidate(HOUR),
            "staleIfError", cache -> cache.staleIfError(HOUR),
            "softTimeout", cache -> cache.softTimeout(Duration.ofSeconds(1), HOUR),
            "cacheAbsent", cache -> cache.cacheAbsent(HOUR),
            "nearCache", cache -> cache.nearCache(10),
            "every tier INDEXED", cache -> cache.tiers(ExpiryTiers.graded()));

    options.forEach((named, option) ->
        assertThatIllegalStateException()
            .isThrownBy(() -> option.apply(on(instance)).reliableExpiry().build())
            .withMessageContaining(named));
  }

  @Test
  void oneNameCannotBeBothReliableAndOrdinary() {
    Rekindle instance = newInstance();
    expiringOn(instance).build();

    assertThatIllegalStateException()
        .isThrownBy(() -> on(instance).build())
        .withMessageContainingAll(name, "reliableExpiry()");
  }
}
