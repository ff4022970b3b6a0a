package dev.rekindle.expiry;

import static dev.rekindle.ExpiryGroup.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryGroup;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each consumer group gets every event, and what one does with it affects no other. */
@ParameterizedClass
@EnumSource(Topology.class)
class GroupsTest extends ExpiryFixture {
  private final ExpiringCache<String, String> cache = expiring().build();
  private final ExpiryGroup<String, String> billing = cache.group("billing");
  private final ExpiryGroup<String, String> mail = expiring().build().group("mail");

  GroupsTest(Topology topology) {
    super(topology);
  }

  private void create(String... groups) {
    await(Flux.just(groups).concatMap(cache.admin()::createGroup).then());
  }

  private static void assertGetsOnly(ExpiryGroup<String, String> group, List<String> keys) {
    List<Expiration<String, String>> events = claim(group, keys.size());
    assertThat(events)
        .allMatch(event -> event.attempt() == 1 && event.value().equals(valueOf(event.key())))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys);
    ack(events);
    assertNoWork(group);
  }

  @Test
  void everyGroupGetsEveryEventAlsoThoseThatAWriteDisplaced() {
    create("billing", "mail", DEFAULT);
    putDue(cache, keys(300));
    await(cache.invalidateAll(keys(150)));

    assertGetsOnly(billing, keys(300));

    assertWork(mail, 300, 0, 0);
    assertGetsOnly(mail, keys(300));
    assertGetsOnly(cache, keys(300));
    assertThat(stored.keys()).isEmpty();
    assertThat(cache.admin().expirations("billing")).isEqualTo(300);
    assertThat(cache.admin().expirations("mail")).as("on this instance").isZero();
    assertThat(cache.stats().expirations()).isEqualTo(600);
  }

  @Test
  void aGroupHasItsOwnAttemptsAndDeadLetters() {
    create("billing", "mail");
    putDue(cache, List.of("order"));

    billing.onExpiry(
        _ -> Mono.error(new IllegalStateException()), QUICK_RETRIES.withMaxAttempts(3));

    eventually(() -> assertWork(billing, 0, 0, 1));
    assertGetsOnly(mail, List.of("order"));
    assertThat(await(mail.deadLetters().count())).isZero();
    assertThat(await(billing.deadLetters().single()).attempts()).isEqualTo(3);
  }

  @Test
  void aNewGroupGetsWhatNoGroupHadTakenAndTheDefaultGroupCostsNothingUnused() {
    putDue(cache, List.of("before"));
    assertGetsOnly(billing, List.of("before"));
    Inbox<String> billed = new Inbox<>();
    billing.onExpiry(event -> Mono.fromRunnable(() -> billed.add(event.key())));
    putDue(cache, List.of("while billing was alone"));
    billed.next();

    create("mail");
    putDue(cache, keys(100));

    assertThat(billed.next(100)).hasSameElementsAs(keys(100));
    assertGetsOnly(mail, keys(100));
    assertThat(await(cache.admin().groups().collectList())).containsExactly("billing", "mail");
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void aGroupThatWasOnceConsumedKeepsItsEventsWhileItIsAway() {
    putDue(cache, List.of("first"));
    assertGetsOnly(cache, List.of("first"));

    putDue(cache, keys(20));
    assertGetsOnly(billing, keys(20));

    assertGetsOnly(cache, keys(20));
  }

  @Test
  void aRetiredGroupHoldsNothingAndGetsNothing() {
    create("billing", "mail");
    putDue(cache, keys(60));
    List<Expiration<String, String>> held = claim(mail, 20);
    await(held.getFirst().postpone(HOUR));
    Inbox<String> billed = new Inbox<>();
    billing.onExpiry(event -> Mono.fromRunnable(() -> billed.add(event.key())));
    billed.next(60);

    await(cache.admin().retireGroup("mail"));
    putDue(cache, List.of("later"));

    assertThat(billed.next()).isEqualTo("later");
    ack(held);
    eventually(() -> assertThat(stored.keys()).isEmpty());
    assertThat(await(cache.admin().groups().collectList())).containsExactly("billing");
  }

  @Test
  void aNameThatCouldBeMistakenInAKeyIsRefused() {
    for (String bad : List.of("", "a,b", "{a}", "a b", "a:b", "x".repeat(65))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> cache.group(bad))
          .withMessageContaining("a group's name");
    }
  }
}
