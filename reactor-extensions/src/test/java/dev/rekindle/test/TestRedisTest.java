package dev.rekindle.test;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.HandlerOptions;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@ExtendWith(RekindleExtension.class)
class TestRedisTest {
  private final TestRedis redis;
  private final Rekindle rekindle;
  private final List<String> handled = new CopyOnWriteArrayList<>();

  TestRedisTest(TestRedis redis, Rekindle rekindle) {
    this.redis = redis;
    this.rekindle = rekindle;
  }

  private static CacheBuilder<String, String> strings(Rekindle rekindle, String name) {
    return rekindle.cache(name, String.class, String.class).ttl(ofMinutes(30));
  }

  /** The handler is slow, so that returning too early would show. */
  private ExpiringCache<String, String> handledOn(Rekindle instance) {
    ExpiringCache<String, String> cache = strings(instance, "unpaid").reliableExpiry().build();
    cache.onExpiry(
        event -> Mono.delay(Duration.ofMillis(30)).doOnNext(_ -> handled.add(event.key())));
    return cache;
  }

  @Test
  void anEventComesAtItsDeadlineAndAdvanceWaitsForItsHandler() {
    ExpiringCache<String, String> unpaid = handledOn(rekindle);
    unpaid.put("order", "unpaid").block();

    redis.advance(ofMinutes(29));
    assertThat(handled).isEmpty();
    assertThat(unpaid.remainingTtl("order").block()).isBetween(Duration.ofSeconds(1), ofMinutes(1));

    redis.advance(ofMinutes(1));
    assertThat(handled).containsExactly("order");
    assertThat(unpaid.get("order").block()).isNull();
  }

  @Test
  void everyTierAndEveryInstanceFollows() {
    Rekindle other = Rekindle.builder().uri(redis.uri()).commandTimeout(ofMinutes(1)).connect();
    ExpiringCache<String, String> unpaid = handledOn(other);
    handledOn(rekindle);
    List<Duration> ttls = List.of(ofMinutes(1), ofMinutes(9), ofHours(5), ofDays(3), ofDays(400));
    redis.advance(ofDays(1));
    ttls.forEach(
        ttl -> Flux.range(0, 40).flatMap(i -> unpaid.put(ttl + "/" + i, "v", ttl)).blockLast());

    Duration passed = Duration.ZERO;
    for (Duration ttl : ttls) {
      redis.advance(ttl.minus(passed));
      passed = ttl;
      assertThat(handled)
          .containsExactlyInAnyOrderElementsOf(
              IntStream.range(0, 40).mapToObj(i -> ttl + "/" + i).toList());
      handled.clear();
    }
  }

  @Test
  void aHandlerThatFailsIsRetriedOnlyWhenItsBackoffHasBeenSkipped() {
    ExpiringCache<String, String> unpaid = strings(rekindle, "unpaid").reliableExpiry().build();
    unpaid.onExpiry(
        event ->
            Mono.fromRunnable(() -> handled.add("attempt " + event.attempt()))
                .then(Mono.error(new IllegalStateException("expected by the test"))),
        HandlerOptions.defaults().withMaxAttempts(2).withBackoff(ofHours(1), ofHours(1)));
    unpaid.put("order", "unpaid").block();

    redis.advance(ofMinutes(30));
    assertThat(handled).containsExactly("attempt 1");

    redis.advance(ofHours(2));
    assertThat(handled).containsExactly("attempt 1", "attempt 2");
    assertThat(unpaid.expiryStats().block().deadLetters()).isOne();
  }

  @Test
  void withoutAHandlerEventsWait() {
    ExpiringCache<String, String> unpaid = strings(rekindle, "unpaid").reliableExpiry().build();
    redis.advance(ofDays(2));
    Instant deadline = Instant.ofEpochMilli(redis.clock().millis()).plus(ofHours(1));
    unpaid.put("order", "unpaid", deadline).block();
    assertThat(unpaid.get("order").block()).isEqualTo("unpaid");

    redis.advance(ofHours(1));

    assertThat(unpaid.expirations().blockFirst().deadline().toEpochMilli())
        .isEqualTo(deadline.toEpochMilli());
  }

  @Test
  void ordinaryEntriesEndInRedisAndInTheNearCache() {
    redis.advance(ofDays(1));
    for (ReactiveCache<String, String> cache :
        List.of(
            strings(rekindle, "plain").build(),
            strings(rekindle, "near").nearCache(10).build(),
            strings(rekindle, "tagged")
                .tiers(ExpiryTiers.indexed())
                .tags((_, _) -> List.of("t"))
                .build())) {
      cache.put("put", "old").then(cache.get("loaded", _ -> Mono.just("old"))).block();

      redis.advance(ofMinutes(20));
      assertThat(cache.get("put").block()).isEqualTo("old");
      assertThat(cache.get("loaded", _ -> Mono.just("new")).block()).isEqualTo("old");

      redis.advance(ofMinutes(20));
      assertThat(cache.get("put").block()).isNull();
      assertThat(cache.get("loaded", _ -> Mono.just("new")).block()).isEqualTo("new");
    }
  }

  @Test
  void theApplicationsOwnKeysAgeToo() {
    try (RedisClient client = RedisClient.create(redis.uri() + "/3")) {
      RedisCommands<String, String> own = client.connect().sync();
      own.set("forever", "v");
      own.set("session", "v");
      own.expire("session", ofHours(1));

      redis.advance(ofMinutes(59));
      assertThat(own.ttl("session")).isBetween(1L, 60L);
      redis.advance(ofMinutes(1));
      assertThat(own.keys("*")).containsExactly("forever");
    }
  }

  @Test
  void localTimersMove() {
    AtomicBoolean loading = new AtomicBoolean();
    CompletableFuture<String> call =
        strings(rekindle, "c")
            .loadTimeout(ofHours(1))
            .build()
            .get("a", _ -> Mono.<String>never().doOnSubscribe(_ -> loading.set(true)))
            .toFuture();
    await().until(loading::get);

    redis.advance(ofHours(1));

    assertThatThrownBy(call::join).hasCauseInstanceOf(LoadTimeoutException.class);
  }

  @Test
  void aJumpIsNoOutageToCallsUnderWay() {
    ReactiveCache<String, String> cache =
        strings(rekindle, "c").ttl(ofDays(30)).failClosed().build();
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<List<String>> reads =
        cache
            .put("a", "v")
            .then(cache.get("a").single())
            .repeat(() -> !done.get())
            .distinct()
            .collectList()
            .toFuture();

    for (int i = 0; i < 20; i++) {
      redis.advance(ofHours(1));
    }

    done.set(true);
    assertThat(reads.join()).containsExactly("v");
  }

  @Test
  void anInstanceOnAnotherServerKeepsTheRealTime() {
    try (Rekindle production =
        Rekindle.builder().uri(RedisServer.shared().uri()).commandTimeout(ofMinutes(1)).connect()) {
      ReactiveCache<String, String> cache = strings(production, "c" + UUID.randomUUID()).build();
      cache.put("a", "v").block();

      redis.advance(ofDays(1));

      assertThat(cache.remainingTtl("a").block()).isGreaterThan(ofMinutes(20));
    }
  }

  @RepeatedTest(2)
  void eachTestStartsEmptyAtTheRealTimeWithoutEarlierTestsHandlers() {
    assertIsolated(redis, rekindle);
    // Left open, and would take the next test's event.
    strings(Rekindle.connect(redis.uri()), "unpaid")
        .reliableExpiry()
        .build()
        .onExpiry(_ -> Mono.empty());
  }

  private static void assertIsolated(TestRedis redis, Rekindle rekindle) {
    ReactiveCache<String, String> near =
        strings(rekindle, "near").ttl(ofDays(30)).nearCache(10).build();
    ExpiringCache<String, String> unpaid = strings(rekindle, "unpaid").reliableExpiry().build();
    assertThat(near.get("a").block()).isNull();
    assertThat(redis.clock().instant()).isBefore(Instant.now().plusSeconds(60));

    unpaid.put("order", "unpaid", Instant.now().plus(ofHours(1))).block();
    assertThat(unpaid.get("order").block()).isEqualTo("unpaid");
    redis.advance(ofDays(1));
    assertThat(unpaid.expiryStats().block().backlog()).isOne();
    near.put("a", "v").then(near.get("a")).block();
  }

  @Test
  void timeGoesNeitherBackNorBeyondWhatCanBeCounted() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> redis.advance(ofMinutes(-1)))
        .withMessageContaining("PT-1M");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> redis.advance(Duration.ofSeconds(Long.MAX_VALUE)))
        .withMessageContaining("100 years");
  }

  @Test
  void closingStopsTheServerAndItsInstances() {
    TestRedis own = TestRedis.start();
    Rekindle instance = Rekindle.connect(own.uri());

    own.close();

    assertThatIllegalStateException().isThrownBy(() -> instance.ping().block());
    assertThatIllegalStateException()
        .isThrownBy(() -> own.advance(ofHours(1)))
        .withMessageContaining("closed");
  }

  @Nested
  class SharedByAClass {
    private static Rekindle shared;

    @BeforeAll
    static void connect(Rekindle rekindle) {
      shared = rekindle;
    }

    @RepeatedTest(2)
    void theInstanceStaysAndTheServerIsReset() {
      assertThat(rekindle).isSameAs(shared);
      assertIsolated(redis, shared);
    }
  }
}
