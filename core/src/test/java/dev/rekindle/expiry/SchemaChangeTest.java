package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.internal.testclock.ServerTime;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** During a rolling deploy, an event waits for a release that can read it. */
class SchemaChangeTest extends ExpiryFixture {

  @Test
  void twoReleasesEachGetTheirOwnEventsAtTheFirstAttempt() {
    List<String> olds = keys(200).subList(0, 100);
    List<String> news = keys(200).subList(100, 200);
    ExpiringCache<String, String> older = expiring().schemaVersion(1).build();
    ExpiringCache<String, String> newer = expiring().schemaVersion(2).build();
    putDue(older, olds);
    putDue(newer, news);
    Inbox<Expiration<String, String>> byOlder = new Inbox<>();
    Inbox<String> byNewer = new Inbox<>();

    newer.onExpiry(
        event -> Mono.fromRunnable(() -> byNewer.add(event.key())),
        QUICK_RETRIES.withMaxAttempts(1));
    assertThat(byNewer.next(100)).hasSameElementsAs(news);
    eventually(() -> assertThat(newer.stats().unreadable()).isGreaterThan(200));
    older.expirations().flatMap(event -> event.ack().thenReturn(event)).subscribe(byOlder::add);

    assertThat(byOlder.next(100))
        .allMatch(event -> event.attempt() == 1)
        .extracting(Expiration::key)
        .hasSameElementsAs(olds);
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void anEventThatNoReleaseReadsIsParkedAfterADay() {
    RedisServer server = ownServer();
    ServerTime time = ServerTime.register(server.host(), server.port());
    closeLater(time::unregister);
    ExpiringCache<String, String> older = expiring().schemaVersion(1).build();
    ExpiringCache<String, String> newer = expiring().schemaVersion(2).build();
    putDue(older, List.of("order"));
    newer.onExpiry(_ -> Mono.empty());

    for (Duration skipped : List.of(Duration.ofHours(23), Duration.ofMinutes(61))) {
      long passes = newer.stats().unreadable();
      eventually(() -> assertThat(newer.stats().unreadable()).isGreaterThan(0));
      eventually(() -> assertThat(await(time.beingHandled().count())).isZero());
      assertThat(await(newer.expiryStats()).deadLetters()).isZero();
      time.skip(skipped.toMillis());
      await(time.catchUp());
      eventually(() -> assertThat(newer.stats().unreadable()).isGreaterThan(passes));
    }

    eventually(() -> assertWork(newer, 0, 0, 1));
    DeadLetter<String, String> letter = await(older.deadLetters().single());
    assertThat(letter.reason()).isEqualTo("undecodable");
    assertThat(letter.message()).contains("schema version 1");
    assertThat(letter.value()).contains(valueOf("order"));
  }
}
