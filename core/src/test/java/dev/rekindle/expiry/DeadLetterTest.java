package dev.rekindle.expiry;

import static dev.rekindle.ExpiryGroup.DEFAULT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CodecException;
import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryAdmin;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Nothing is dropped silently: what cannot be handled is parked until someone decides. */
@ParameterizedClass
@EnumSource(names = {"STANDALONE", "CLUSTER"})
class DeadLetterTest extends ExpiryFixture {
  record Order(int cents) {}

  private final ExpiringCache<String, String> cache = expiring().build();

  DeadLetterTest(Topology topology) {
    super(topology);
  }

  /** Fails the due event until it is parked, on an instance that is then gone. */
  private void park(int attempts) {
    try (var instance = connect(stored.redis().uri())) {
      expiringOn(instance)
          .build()
          .onExpiry(
              event -> Mono.error(new IllegalStateException("card 4111 was declined")),
              QUICK_RETRIES.withMaxAttempts(attempts));
      eventually(() -> assertWork(cache, 0, 0, 1));
    }
  }

  private <K, V> DeadLetter<K, V> onlyLetter(ExpiringCache<K, V> from) {
    eventually(() -> assertThat(await(from.expiryStats()).deadLetters()).isEqualTo(1));
    return await(from.deadLetters().single());
  }

  private <K, V> ExpiringCache<K, V> readAs(Class<K> keyType, Class<V> valueType) {
    return newInstance().cache(name, keyType, valueType).ttl(HOUR).reliableExpiry().build();
  }

  @Test
  void anEventIsParkedAfterItsLastAttemptAndOutlivesClearAndTime() {
    Instant deadline = stored.now();
    await(cache.put("order", "unpaid", deadline));
    park(3);

    await(cache.clear());
    stored.age(HOUR.multipliedBy(100_000));

    DeadLetter<String, String> letter = onlyLetter(cache);
    assertThat(letter.key()).contains("order");
    assertThat(letter.value()).contains("unpaid");
    assertThat(letter.deadline()).isEqualTo(deadline);
    assertThat(letter.attempts()).isEqualTo(3);
    assertThat(letter.reason()).isEqualTo(IllegalStateException.class.getName());
    assertThat(letter.message()).isEqualTo("card 4111 was declined");
    assertWork(cache, 0, 0, 1);
  }

  @Test
  void aRequeuedLetterIsDeliveredOnceFromAttemptOne() {
    putDue(cache, List.of("order"));
    park(2);
    DeadLetter<String, String> letter = onlyLetter(cache);

    assertThat(await(letter.requeue())).isTrue();

    assertThat(claimOne(cache))
        .extracting(Expiration::value, Expiration::deadline, Expiration::attempt)
        .containsExactly(valueOf("order"), letter.deadline(), 1);
    assertThat(await(letter.requeue())).isFalse();
    assertThat(await(letter.discard())).isFalse();
    assertWork(cache, 0, 1, 0);
  }

  @Test
  void aDiscardedLetterLeavesNothingBehind() {
    putDue(cache, List.of("order"));
    park(1);
    DeadLetter<String, String> letter = onlyLetter(cache);

    assertThat(await(letter.discard())).isTrue();

    assertThat(await(letter.discard())).isFalse();
    assertThat(await(letter.requeue())).isFalse();
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void discardingWhileListingMissesNoLetter() {
    putDue(cache, keys(150));
    readAs(String.class, Order.class).onExpiry(event -> Mono.empty());
    eventually(() -> assertWork(cache, 0, 0, 150));

    List<String> discarded =
        await(
            cache
                .deadLetters()
                .limitRate(16)
                .filterWhen(DeadLetter::discard, 16)
                .map(DeadLetter::rawKey)
                .collectList());

    assertThat(discarded).containsExactlyInAnyOrderElementsOf(keys(150));
    assertNoWork(cache);
  }

  @Test
  void anEventWhoseConsumersKeptDyingIsParkedAsAbandoned() {
    putDue(cache, List.of("order"));
    for (int death = 0; death < 2; death++) {
      claimOne(cache);
      stored.age(VISIBILITY);
    }
    Inbox<String> handled = new Inbox<>();

    cache.onExpiry(
        event -> Mono.fromRunnable(() -> handled.add(event.key())),
        QUICK_RETRIES.withMaxAttempts(2));

    assertThat(onlyLetter(cache).reason()).isEqualTo("abandoned");
    assertThat(handled.unread()).isEmpty();
  }

  @Test
  void handingAnEventBackDoesNotUseUpItsAttempts() {
    putDue(cache, List.of("order"));
    Inbox<String> started = new Inbox<>();

    for (int deployment = 0; deployment < 3; deployment++) {
      Disposable worker =
          cache.onExpiry(
              event -> Mono.never().doOnRequest(demand -> started.add(event.key())),
              QUICK_RETRIES.withMaxAttempts(1));
      assertThat(started.next()).isEqualTo("order");
      worker.dispose();
    }

    eventually(() -> assertWork(cache, 1, 0, 0));
  }

  @Test
  void anUndecodableValueIsParkedWithItsBytesAndTheStreamGoesOn() {
    await(cache.put("bad", "not JSON", stored.now()));
    ExpiringCache<String, Order> orders = readAs(String.class, Order.class);
    Inbox<Expiration<String, Order>> events = new Inbox<>();
    orders.expirations().take(1).subscribe(events::add);

    DeadLetter<String, Order> letter = onlyLetter(orders);
    assertThat(letter.key()).contains("bad");
    assertThat(letter.value()).isEmpty();
    assertThat(new String(letter.payload(), UTF_8)).isEqualTo("not JSON");
    assertThat(letter.reason()).isEqualTo("undecodable");

    await(orders.put("good", new Order(5), stored.now()));
    assertThat(events.next().value()).isEqualTo(new Order(5));

    await(letter.requeue());
    assertThat(claimOne(cache).value()).isEqualTo("not JSON");
  }

  @Test
  void anUndecodableKeyIsParkedWithItsText() {
    putDue(cache, List.of("not a number"));
    ExpiringCache<Long, String> numbered = readAs(Long.class, String.class);

    numbered.onExpiry(event -> Mono.empty());

    DeadLetter<Long, String> letter = onlyLetter(numbered);
    assertThat(letter.key()).isEmpty();
    assertThat(letter.rawKey()).isEqualTo("not a number");
    assertThat(letter.value()).contains(valueOf("not a number"));
  }

  @Test
  void lettersAreRequeuedAndDiscardedInBulkByReason() {
    putDue(cache, keys(900));
    Disposable worker =
        cache.onExpiry(
            event ->
                Mono.error(
                    switch (Integer.parseInt(event.key().substring(1)) % 3) {
                      case 0 -> new Error();
                      case 1 -> new Exception();
                      default -> new IllegalStateException();
                    }),
            QUICK_RETRIES.withMaxAttempts(1));
    eventually(() -> assertWork(cache, 0, 0, 900));
    worker.dispose();
    ExpiryAdmin<String> admin = cache.admin();

    assertThat(await(admin.discardDeadLetters(DEFAULT, "java.lang.E"))).isZero();
    assertThat(await(admin.discardDeadLetters(DEFAULT, ""))).isZero();
    assertThat(await(admin.discardDeadLetters("other"))).isZero();
    assertThat(await(admin.discardDeadLetters(DEFAULT, "java.lang.Error"))).isEqualTo(300);
    assertThat(await(admin.requeueDeadLetters(DEFAULT, "java.lang.Exception"))).isEqualTo(300);

    assertWork(cache, 300, 0, 300);
    List<Expiration<String, String>> requeued = claim(cache, 300);
    assertThat(requeued)
        .allMatch(event -> event.attempt() == 1)
        .allMatch(event -> Integer.parseInt(event.key().substring(1)) % 3 == 1);
    ack(requeued);
    assertThat(await(admin.discardDeadLetters(DEFAULT))).isEqualTo(300);
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aLongMessageIsCutBetweenCharacters() {
    putDue(cache, List.of("order"));

    cache.onExpiry(
        _ -> Mono.error(new IllegalStateException("€".repeat(5_000))),
        QUICK_RETRIES.withMaxAttempts(1));

    assertThat(onlyLetter(cache).message()).isEqualTo("€".repeat(682));
  }

  @Test
  void removingAValueThatCannotBeDecodedFailsAndKeepsIt() {
    await(cache.put("order", "not JSON"));

    for (ExpiringCache<String, ?> other :
        List.of(readAs(String.class, Order.class), expiring().schemaVersion(2).build())) {
      assertThatThrownBy(() -> await(other.remove("order"))).isInstanceOf(CodecException.class);
    }

    assertThat(stored.filed()).containsOnlyKeys("order");
    assertThat(await(cache.remove("order"))).isEqualTo("not JSON");
    assertThat(cache.stats().invalidations()).isOne();
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aLiveValueThatCannotBeDecodedIsAnErrorAndIsNotReplacedByALoad() {
    await(cache.put("order", "not JSON"));
    ExpiringCache<String, Order> orders = readAs(String.class, Order.class);

    assertThatThrownBy(() -> await(orders.get("order"))).isInstanceOf(CodecException.class);
    assertThatThrownBy(() -> await(orders.get("order", key -> Mono.just(new Order(1)))))
        .isInstanceOf(CodecException.class);

    assertThat(await(cache.get("order"))).isEqualTo("not JSON");
  }

  @Test
  void entriesThatAnOutsideToolDeletedOrOverwroteDoNotStopTheSweep() {
    await(cache.putAll(Map.of("deleted", "v", "overwritten", "v")));
    await(cache.put("intact", "v", HOUR.plusMinutes(1)));
    stored.age(HOUR.plusMinutes(1));
    stored.delete("deleted");
    stored.overwrite("overwritten", "x");
    Inbox<String> handled = new Inbox<>();

    cache.onExpiry(event -> Mono.fromRunnable(() -> handled.add(event.key())), 1);

    assertThat(handled.next()).isEqualTo("intact");
    eventually(() -> assertThat(stored.filed()).isEmpty());
    assertThat(handled.unread()).isEmpty();
  }
}
