package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Before its deadline an entry belongs to its writers; from then on it belongs to its event. */
@ParameterizedClass
@EnumSource(names = {"STANDALONE", "CLUSTER"})
class WritesAroundTheDeadlineTest extends ExpiryFixture {
  private static final Duration TEN_MINUTES = Duration.ofMinutes(10);
  private static final Duration WEEK = Duration.ofDays(7);

  enum Write {
    PUT,
    PUT_ALL,
    EXPIRE,
    REMOVE,
    INVALIDATE,
    INVALIDATE_ALL,
    INVALIDATE_TAG,
    CLEAR,
    PUT_IF_ABSENT,
    LOAD,
    EMPTY_LOAD,
    FAILED_LOAD;

    Mono<?> on(ExpiringCache<String, String> cache) {
      return switch (this) {
        case PUT -> cache.put("order", "new");
        case PUT_ALL -> cache.putAll(Map.of("order", "new"));
        case EXPIRE -> cache.expire("order", WEEK);
        case REMOVE -> cache.remove("order");
        case INVALIDATE -> cache.invalidate("order");
        case INVALIDATE_ALL -> cache.invalidateAll(List.of("order"));
        case INVALIDATE_TAG -> cache.invalidateTag("orders");
        case CLEAR -> cache.clear();
        case PUT_IF_ABSENT -> cache.putIfAbsent("order", "new");
        case LOAD -> cache.get("order", key -> Mono.just("new"));
        case EMPTY_LOAD -> cache.get("order", key -> Mono.empty());
        case FAILED_LOAD ->
            cache
                .get("order", key -> Mono.error(new IllegalStateException()))
                .onErrorComplete(IllegalStateException.class);
      };
    }
  }

  private final ExpiringCache<String, String> cache =
      expiring().tags((key, value) -> List.of("orders")).build();

  WritesAroundTheDeadlineTest(Topology topology) {
    super(topology);
  }

  @ParameterizedTest
  @EnumSource(from = "PUT", to = "CLEAR")
  void aWriteBeforeTheDeadlineLeavesNoEventForIt(Write write) {
    await(cache.put("order", "old", TEN_MINUTES));

    await(write.on(cache));

    stored.age(TEN_MINUTES);
    assertNoWork(cache);
    assertThat(stored.filed().values()).doesNotContain(StoredCache.tier(TEN_MINUTES));
  }

  @ParameterizedTest
  @EnumSource
  void theEventSurvivesAWriteAfterTheDeadline(Write write) {
    await(cache.put("order", "old", TEN_MINUTES));
    stored.age(TEN_MINUTES);

    await(write.on(cache));

    assertWork(cache, 1, 0, 0);
    Expiration<String, String> event = claimOne(cache);
    assertThat(event).extracting(Expiration::value, Expiration::attempt).containsExactly("old", 1);
    await(write.on(cache));
    assertWork(cache, 0, 1, 0);
  }

  @Test
  void anOverdueEntryCanBeNeitherTakenNorExtended() {
    putDue(cache, keys(4));

    assertThat(await(cache.remove("k0"))).isNull();
    assertThat(await(cache.expire("k1", HOUR))).isFalse();
    assertThat(await(cache.remainingTtl("k2"))).isNull();
    assertThat(await(cache.putIfAbsent("k3", "new"))).isTrue();
    assertWork(cache, 4, 0, 0);
  }

  @Test
  void eachOfManyOverdueWritesOfOneKeyYieldsItsOwnEvent() {
    Instant deadline = stored.now();
    List<String> values = keys(50);

    await(Mono.when(values.stream().map(value -> cache.put("order", value, deadline)).toList()));

    assertThat(claim(cache, 50))
        .extracting(Expiration::value)
        .containsExactlyInAnyOrderElementsOf(values);
  }

  @Test
  void anExtendedEntryExpiresAtItsNewDeadline() {
    await(cache.put("order", "unpaid", TEN_MINUTES));
    assertThat(await(cache.expire("order", WEEK))).isTrue();
    assertThat(await(cache.remainingTtl("order"))).isBetween(WEEK.minus(PATIENCE), WEEK);

    stored.age(WEEK);

    assertWork(cache, 1, 0, 0);
    assertThat(claimOne(cache).value()).isEqualTo("unpaid");
  }

  @Test
  void aLoadedValueExpiresLikeAWrittenOneButAnEmptyLoadDoesNot() {
    await(cache.get("loaded", key -> Mono.just("value")));
    await(cache.get("missing", key -> Mono.empty()));

    stored.age(HOUR);

    assertWork(cache, 1, 0, 0);
    assertThat(claimOne(cache).key()).isEqualTo("loaded");
  }

  @Test
  void anEntryThatNeverExpiresHasNoEventUntilItIsGivenADeadline() {
    ExpiringCache<String, String> lasting =
        newInstance()
            .cache(name, String.class, String.class)
            .neverExpire()
            .reliableExpiry()
            .build();
    await(lasting.put("order", "timed", HOUR));
    await(lasting.put("order", "open"));
    stored.age(Duration.ofDays(3650));
    assertThat(await(lasting.remainingTtl("order"))).isEqualTo(ChronoUnit.FOREVER.getDuration());
    assertNoWork(lasting);

    await(lasting.expire("order", Duration.ofMillis(1)));

    assertThat(claimOne(lasting).value()).isEqualTo("open");
  }

  @Test
  void aDeadlineLongPastIsReportedAsItWasGiven() {
    Instant deadline = stored.now().minus(Duration.ofDays(400));

    await(cache.put("order", "unpaid", deadline));

    assertThat(await(cache.get("order"))).isNull();
    assertThat(claimOne(cache).deadline()).isEqualTo(deadline);
  }

  @Test
  void subscribingToOnePutTwiceYieldsTwoEvents() {
    Mono<Void> put = cache.put("order", "unpaid", Instant.EPOCH);

    await(put.then(put));

    assertThat(claim(cache, 2)).extracting(Expiration::deadline).containsOnly(Instant.EPOCH);
    assertWork(cache, 0, 2, 0);
  }

  @Test
  void anAcknowledgedEntryLeavesNoTagRecordBehind() {
    await(cache.put("order", "unpaid", Duration.ofMillis(20)));

    await(claimOne(cache).ack());

    eventually(() -> assertThat(stored.keys()).isEmpty());
  }
}
