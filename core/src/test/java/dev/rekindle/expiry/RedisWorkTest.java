package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How much expiry asks of Redis, counted in commands rather than in time. */
class RedisWorkTest extends ExpiryFixture {
  /** One script over this many entries would pass at least twice as many arguments. */
  private static final int ENTRIES = 12_000;

  private final RedisServer server = ownServer();

  private void assertWorksInPages(Runnable action) throws IOException {
    assertThat(CommandLog.of(server, action).largestScript()).isBetween(1, ENTRIES);
  }

  @Test
  void entriesThatShareADeadlineAreCountedClaimedAndRedeliveredInPages() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(ENTRIES));

    assertWorksInPages(() -> {
      assertWork(cache, ENTRIES, 0, 0);
      claim(cache, ENTRIES);
    });
    stored.age(VISIBILITY);
    assertWorksInPages(() -> ack(claim(cache, ENTRIES)));

    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void largeValuesAmongSmallOnesAreClaimedAMegabyteAtATime() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    Instant now = stored.now();
    await(
        Flux.range(100, 64)
            .flatMap(i -> cache.put("k" + i, "v".repeat(i % 4 == 0 ? 1 : 400_000), now))
            .then());

    CommandLog log = CommandLog.of(server, () -> assertThat(claim(cache, 64)).hasSize(64));

    assertThat(log.lines().stream().filter(line -> line.contains("\"MGET\"")).count())
        .isEqualTo(16);
  }

  @Test
  void aStreamClaimsAtMostAThirdOfItsDemandAtATime() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(300));

    CommandLog log = CommandLog.of(server, () -> claim(cache, 300));

    assertThat(log.lines())
        .filteredOn(line -> line.contains("\"MGET\"") && line.contains(":k"))
        .extracting(line -> line.split(":k", -1).length - 1)
        .startsWith(100)
        .allMatch(keys -> keys <= 100);
  }

  @Test
  void instancesThatShareABacklogSeldomTryToClaimTheSameEntry() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(ENTRIES));
    List<ExpiringCache<String, String>> instances =
        Stream.generate(() -> expiring().build()).limit(4).toList();
    instances.forEach(instance -> await(instance.expiryStats()));

    CommandLog log =
        CommandLog.of(
            server,
            () -> {
              instances.forEach(instance -> instance.onExpiry(_ -> Mono.empty()));
              eventually(() -> assertNoWork(cache));
            });

    int tried =
        log.lines().stream()
            .filter(line -> line.contains("\"MGET\""))
            .mapToInt(line -> line.split(":k", -1).length - 1)
            .sum();
    assertThat(tried).isBetween(ENTRIES, ENTRIES * 3 / 2);
  }

  @Test
  void reindexAndClearWorkInPages() throws IOException {
    putUntil(ordinary().build(), keys(ENTRIES), stored.now().plus(HOUR));
    ExpiringCache<String, String> cache = expiring().build();

    assertWorksInPages(() -> await(cache.reindex().then(cache.clear())));

    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aTierIsLeftAloneUntilItsFloorOrItsEarliestDeadline() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    await(cache.put("hour", "v", HOUR));
    await(cache.put("week", "v", Duration.ofDays(7)));
    putDue(cache, List.of("first"));
    Inbox<String> expired = new Inbox<>();
    cache.onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.key())));
    expired.next();

    CommandLog log =
        CommandLog.of(
            server,
            () -> {
              for (String key : keys(10)) {
                await(cache.put(key, "v", Duration.ofMillis(10)));
                assertThat(expired.next()).isEqualTo(key);
              }
            });

    assertThat(log.lines())
        .anyMatch(line -> CommandLog.scans(line, "#due:60000"))
        .noneMatch(line -> CommandLog.scans(line, "#due:3600000"))
        .noneMatch(line -> CommandLog.scans(line, "#due:604800000"));
  }

  @Test
  void aHundredIdleCachesDoNotPollOnEveryTick() throws IOException {
    Rekindle instance = newInstance();
    for (int i = 0; i < 50; i++) {
      ExpiringCache<String, String> reliable =
          instance.cache(name + i, String.class, String.class).ttl(HOUR).reliableExpiry().build();
      reliable.onExpiry(event -> Mono.empty());
      await(reliable.put("k", "v"));
      ReactiveCache<String, String> graded =
          instance
              .cache(name + "g" + i, String.class, String.class)
              .ttl(Duration.ofDays(2))
              .tiers(ExpiryTiers.graded())
              .build();
      await(graded.put("k", "v"));
    }
    long start = System.nanoTime();

    CommandLog log = CommandLog.of(server, () -> letPass(Duration.ofSeconds(1)));

    long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds() + 1;
    assertThat(log.sent(name)).as("polling would send 4,000 a second").isLessThan(100 * seconds);
  }

  @Test
  void anIdleCacheDoesNotPollForWhatOtherReleasesWrite() throws IOException {
    ExpiringCache<String, String> cache = expiring().build();
    cache.onExpiry(_ -> Mono.empty());
    assertNoWork(cache);
    eventually(() -> assertThat(sentDuring(Duration.ofMillis(500))).isZero());

    assertThat(sentDuring(Duration.ofMillis(5_500))).isZero();
  }

  private long sentDuring(Duration time) throws IOException {
    return CommandLog.of(server, () -> letPass(time)).sent(name);
  }

  @Test
  void whereTrackingIsForbiddenOnlyTheShortestTierAndTheRetriesArePolled() throws IOException {
    server.call("ACL", "SETUSER", "default", "-client");
    ExpiringCache<String, String> cache = expiring().build();
    await(cache.put("hour", "v", HOUR));
    putDue(cache, List.of("first"));
    Inbox<Integer> attempts = new Inbox<>();
    cache.onExpiry(
        event -> {
          attempts.add(event.attempt());
          return event.key().equals("first") || event.attempt() > 1
              ? Mono.empty()
              : Mono.error(new IllegalStateException());
        },
        QUICK_RETRIES);
    attempts.next();

    CommandLog log =
        CommandLog.of(
            server,
            () -> {
              await(cache.put("second", "v", Duration.ofMillis(50)));
              assertThat(attempts.next(2)).containsExactly(1, 2);
            });

    assertThat(log.lines()).noneMatch(line -> CommandLog.scans(line, "#due:3600000"));
  }
}
