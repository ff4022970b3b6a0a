package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.HandlerOptions;
import dev.rekindle.internal.policy.Backoff;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** A consumer can keep an event for longer, or have it come again later. */
@ParameterizedClass
@EnumSource(names = {"STANDALONE", "CLUSTER"})
class PostponingTest extends ExpiryFixture {
  private final ExpiringCache<String, String> cache = expiring().build();

  PostponingTest(Topology topology) {
    super(topology);
  }

  @Test
  void aHandlerPutsAnEventOffWithoutUsingAnAttempt() {
    putDue(cache, List.of("order"));
    Inbox<Integer> attempts = new Inbox<>();

    cache.onExpiry(
        event -> event.postpone(HOUR).doOnSuccess(_ -> attempts.add(event.attempt())),
        QUICK_RETRIES.withMaxAttempts(1));

    for (int round = 0; round < 3; round++) {
      assertThat(attempts.next()).isOne();
      assertThat(stored.untilRedelivery()).isBetween(HOUR.minus(PATIENCE), HOUR.plusMillis(1));
      assertWork(cache, 0, 1, 0);
      stored.age(HOUR);
    }
  }

  @Test
  void aHandlerThatFailsAfterPostponingChangesNothing() {
    putDue(cache, List.of("order", "other"));
    Inbox<String> handled = new Inbox<>();

    cache.onExpiry(
        event ->
            event.key().equals("order")
                ? event.postpone(HOUR).then(Mono.error(new IllegalStateException()))
                : Mono.fromRunnable(() -> handled.add(event.key())),
        QUICK_RETRIES.withMaxAttempts(1));

    handled.next();
    eventually(() -> assertThat(stored.untilRedelivery()).isGreaterThan(VISIBILITY));
    letPass(Duration.ofMillis(100));
    assertWork(cache, 0, 1, 0);
  }

  @Test
  void anExtendedClaimOutlastsItsNeighboursAndIsNeverShortened() {
    putDue(cache, keys(3));
    Expiration<String, String> kept = claim(cache, 3).getFirst();

    assertThat(await(kept.extend(HOUR))).isTrue();
    assertThat(await(kept.extend(Duration.ofMillis(1)))).isTrue();

    stored.age(VISIBILITY);
    assertWork(cache, 2, 1, 0);
    stored.age(HOUR);
    assertWork(cache, 3, 0, 0);
  }

  @Test
  void aConsumerThatHasLostItsClaimCanNeitherExtendNorPostpone() {
    putDue(cache, List.of("order"));
    Expiration<String, String> first = claimOne(cache);
    await(first.postpone(Duration.ofMillis(1)));
    Expiration<String, String> second = claimOne(cache);
    assertThat(second.attempt()).isEqualTo(first.attempt());

    assertThat(await(first.extend(HOUR))).isFalse();
    await(first.postpone(HOUR));

    assertThat(stored.untilRedelivery()).isLessThanOrEqualTo(VISIBILITY.plusMillis(1));
    await(second.ack());
    assertThat(await(second.extend(HOUR))).isFalse();
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void theDefaultAttemptsOutlastADatabaseThatIsDownForHours() {
    HandlerOptions defaults = HandlerOptions.defaults();
    Backoff backoff =
        new Backoff(defaults.firstBackoff().toMillis(), defaults.maxBackoff().toMillis());

    long millis = IntStream.range(1, defaults.maxAttempts()).mapToLong(backoff::after).sum();

    assertThat(Duration.ofMillis(millis).toHours()).isEqualTo(7);
  }
}
