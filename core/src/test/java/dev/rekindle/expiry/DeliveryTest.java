package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

/** What the stream delivers, to whom, and what an acknowledgement deletes. */
@ParameterizedClass
@EnumSource(Topology.class)
class DeliveryTest extends ExpiryFixture {
  private final ExpiringCache<String, String> cache = expiring().build();

  DeliveryTest(Topology topology) {
    super(topology);
  }

  @Test
  void anEventCarriesKeyValueDeadlineAndAttemptAndIsNeverEarly() {
    Inbox<Expiration<String, String>> events = new Inbox<>();
    cache.expirations().subscribe(events::add);
    await(cache.get("connected"));
    Instant deadline = stored.now().plusMillis(250);
    await(cache.put("order", "unpaid", deadline));

    Expiration<String, String> event = events.next();

    assertThat(stored.now()).isAfterOrEqualTo(deadline);
    assertThat(event)
        .extracting(Expiration::key, Expiration::value, Expiration::deadline, Expiration::attempt)
        .containsExactly("order", "unpaid", deadline, 1);
    assertThat(await(cache.get("order"))).isNull();
    assertThat(cache.stats().expirations()).isEqualTo(1);
    await(event.ack());
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void everyTierDeliversAtItsDeadlineThoughNobodyWasListening() {
    List<Duration> ttls =
        List.of(
            Duration.ofMinutes(1),
            Duration.ofMinutes(7),
            Duration.ofMinutes(40),
            Duration.ofHours(20),
            Duration.ofDays(5),
            Duration.ofDays(25),
            Duration.ofDays(3650));
    for (Duration ttl : ttls) {
      await(cache.put("k", ttl.toString(), ttl));
      stored.age(ttl.minusMinutes(1));
      assertThat(await(cache.get("k"))).isEqualTo(ttl.toString());
      assertNoWork(cache);

      stored.age(Duration.ofMinutes(1));

      assertThat(await(cache.get("k"))).isNull();
      Expiration<String, String> event = claimOne(cache);
      assertThat(event.value()).isEqualTo(ttl.toString());
      await(event.ack());
    }
  }

  @Test
  void anEventWaitsForYearsForItsFirstConsumer() {
    await(cache.put("order", "unpaid"));
    stored.age(Duration.ofDays(3650));

    assertThat(claimOne(cache).value()).isEqualTo("unpaid");
  }

  @Test
  void anIdleConsumerSeesADeadlineThatAnotherInstanceBringsForward() {
    await(cache.put("order", "unpaid", Duration.ofDays(20)));
    Inbox<Expiration<String, String>> events = new Inbox<>();
    expiring().build().expirations().subscribe(events::add);
    letPass(Duration.ofMillis(200));

    assertThat(await(cache.expire("order", Duration.ofMillis(20)))).isTrue();

    assertThat(events.next().key()).isEqualTo("order");
  }

  @Test
  void keysOfAnyContentComeBackAsTheyWereWritten() {
    List<String> keys =
        List.of("", " ", "a:b", "{a}", "}{", "#pending", "*?[", "ключ😀", "a\0b", "x".repeat(4000));
    putDue(cache, keys);

    List<Expiration<String, String>> events = claim(cache, keys.size());

    assertThat(events).extracting(Expiration::key).containsExactlyInAnyOrderElementsOf(keys);
    assertThat(events).allMatch(event -> event.value().equals(valueOf(event.key())));
    ack(events);
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void instancesShareTheEventsAndNoneIsHeldTwice() {
    putDue(cache, keys(600));
    List<ExpiringCache<String, String>> instances =
        List.of(cache, expiring().build(), expiring().build());

    List<Expiration<String, String>> events =
        await(Flux.fromIterable(instances).flatMap(c -> c.expirations().take(200)).collectList());

    assertThat(events).extracting(Expiration::key).containsExactlyInAnyOrderElementsOf(keys(600));
    assertThat(events).extracting(Expiration::attempt).containsOnly(1);
    assertWork(cache, 0, 600, 0);
  }

  @Test
  void aConsumerThatRequestsThreeHoldsThree() {
    putDue(cache, keys(100));

    StepVerifier.create(cache.expirations(), 0)
        .expectSubscription()
        .then(() -> assertHoldsAfterSomeTicks(0))
        .thenRequest(3)
        .expectNextCount(3)
        .then(() -> assertHoldsAfterSomeTicks(3))
        .thenRequest(97)
        .expectNextCount(97)
        .thenCancel()
        .verify(PATIENCE);
  }

  private void assertHoldsAfterSomeTicks(int held) {
    letPass(Duration.ofMillis(120));
    assertWork(cache, 100 - held, held, 0);
  }

  @Test
  void anUnacknowledgedEventReturnsAfterTheVisibilityTimeoutAndNotBefore() {
    Instant deadline = stored.now();
    await(cache.put("order", "unpaid", deadline));
    Expiration<String, String> first = claimOne(cache);
    ExpiringCache<String, String> other = expiring().build();

    stored.age(VISIBILITY.minusMinutes(2));
    putDue(cache, List.of("later"));
    Expiration<String, String> meanwhile = claimOne(other);
    assertThat(meanwhile.key()).isEqualTo("later");
    await(meanwhile.ack());
    assertWork(cache, 0, 1, 0);

    stored.age(Duration.ofMinutes(2));
    assertWork(cache, 1, 0, 0);
    assertThat(claimOne(other))
        .extracting(Expiration::key, Expiration::value, Expiration::deadline, Expiration::attempt)
        .containsExactly("order", "unpaid", first.deadline(), 2);
  }

  @Test
  void aRunningStreamRedeliversUntilTheEventIsAcknowledged() {
    ExpiringCache<String, String> impatient =
        expiring().visibilityTimeout(Duration.ofMillis(60)).build();
    putDue(cache, List.of("order"));

    List<Expiration<String, String>> deliveries = claim(impatient, 3);

    assertThat(deliveries)
        .extracting(Expiration::key, Expiration::attempt)
        .containsExactly(tuple("order", 1), tuple("order", 2), tuple("order", 3));
    await(deliveries.get(2).ack());
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aRepeatedAckLeavesAnIdenticalLaterEventAlone() {
    Instant deadline = stored.now();
    await(cache.put("order", "unpaid", deadline));
    Expiration<String, String> first = claimOne(cache);
    await(first.ack());

    await(cache.put("order", "unpaid", deadline));
    await(first.ack());
    assertWork(cache, 1, 0, 0);

    Expiration<String, String> second = claimOne(cache);
    await(first.ack());
    assertWork(cache, 0, 1, 0);
    await(second.ack());
    assertNoWork(cache);
  }

  @Test
  void aLateAckDeletesItsOwnEventAndLeavesTheKeysOtherEventAndLiveValue() {
    await(cache.put("order", "first", stored.now()));
    Expiration<String, String> late = claimOne(cache);
    await(cache.put("order", "second", stored.now()));
    await(cache.put("order", "live", Duration.ofDays(1)));
    stored.age(VISIBILITY);
    assertThat(claim(cache, 2))
        .extracting(Expiration::value)
        .containsExactlyInAnyOrder("first", "second");

    await(late.ack());

    stored.age(VISIBILITY);
    assertWork(cache, 1, 0, 0);
    assertThat(claimOne(cache).value()).isEqualTo("second");
    assertThat(await(cache.get("order"))).isEqualTo("live");
  }

  @Test
  void closingCompletesTheStreamAndHandsItsClaimsBack() {
    Rekindle leaving = newInstance();
    putDue(cache, keys(3));

    StepVerifier.create(expiringOn(leaving).build().expirations())
        .expectNextCount(3)
        .then(leaving::close)
        .expectComplete()
        .verify(PATIENCE);

    assertThat(claim(cache, 3))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys(3));
  }

  @Test
  void statisticsCountTheBacklogAndTellItsAge() {
    assertThat(await(cache.expiryStats()).oldestDueAge()).isZero();
    await(cache.put("oldest", "v", HOUR));
    await(cache.put("newer", "v", Duration.ofHours(30)));
    await(cache.put("live", "v", Duration.ofDays(40)));
    stored.age(Duration.ofHours(31));

    assertWork(cache, 2, 0, 0);
    assertThat(await(cache.expiryStats()).oldestDueAge())
        .isBetween(Duration.ofHours(30), Duration.ofHours(30).plus(PATIENCE));

    List<Expiration<String, String>> events = new ArrayList<>(claim(cache, 1));
    assertWork(cache, 1, 1, 0);
    events.addAll(claim(cache, 1));
    assertThat(await(cache.expiryStats()).oldestDueAge()).isZero();
    assertThat(cache.stats().sweepLag()).isGreaterThanOrEqualTo(HOUR);
    ack(events);
    assertNoWork(cache);
  }
}
