package dev.rekindle.expiry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.policy.IdleTimeout;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class IdleTimeoutTest extends ExpiryFixture {
  private static final Duration IDLE = Duration.ofMinutes(30);
  private static final Duration SLACK = Duration.ofMinutes(1);
  private static final Duration ALMOST_IDLE = Duration.ofMinutes(25);

  private CacheBuilder<String, String> withoutLimit() {
    return newInstance().cache(name, String.class, String.class).idleTimeout(IDLE);
  }

  private static Instant deadlineOf(ReactiveCache<String, String> cache) {
    return await(cache.admin().inspect("k")).deadline().orElseThrow();
  }

  private void assertRestarts(ReactiveCache<String, String> cache, Mono<?> call) {
    stored.age(ALMOST_IDLE);
    Instant before = stored.now();
    assertThat(await(call)).isNotNull();
    assertThat(deadlineOf(cache)).isBetween(before.plus(IDLE), stored.now().plus(IDLE).plus(SLACK));
  }

  @ParameterizedTest
  @EnumSource(names = {"STANDALONE", "CLUSTER"})
  void everyUseRestartsItAndTheEventComesOnceThereIsNone(Topology topology) {
    use(topology.shared());
    ExpiringCache<String, String> cache = withoutLimit().reliableExpiry().build();
    await(cache.put("k", "v"));

    assertRestarts(cache, cache.get("k"));
    assertRestarts(cache, cache.get("k", _ -> Mono.error(new AssertionError())));
    assertRestarts(cache, cache.getAll(List.of("k"), _ -> Mono.just(Map.of())));
    assertRestarts(cache, cache.update("k", _ -> "last"));
    assertNoWork(cache);

    stored.age(IDLE.plus(SLACK));
    assertThat(await(cache.get("k"))).isNull();
    assertThat(claimOne(cache).value()).isEqualTo("last");
    assertWork(cache, 0, 1, 0);
  }

  @Test
  void anOrdinaryCachesLoadedValueKeepsItsNativeTtlAndItsTagsInStep() {
    ReactiveCache<String, String> cache = withoutLimit().tags((key, _) -> List.of(key)).build();
    await(cache.get("k", _ -> Mono.just("v")));

    for (int i = 0; i < 3; i++) {
      assertRestarts(cache, cache.get("k"));
      assertThat(stored.nativeTtls(":k").get(name + ":k"))
          .isBetween(ALMOST_IDLE.toMillis(), IDLE.plus(SLACK).toMillis());
    }

    assertThat(await(cache.invalidateTag("k").then(cache.get("k")))).isNull();
  }

  @Test
  void noUseCarriesAnEntryPastItsLimitButExpireMovesThat() {
    ExpiringCache<String, String> cache = expiring().idleTimeout(IDLE).build();
    Instant limit = stored.now().plus(HOUR);
    await(cache.put("k", "v", limit));
    assertRestarts(cache, cache.replace("k", "w"));
    stored.age(ALMOST_IDLE);

    await(cache.get("k").then(cache.replace("k", "x")).then(cache.get("k")));
    assertThat(deadlineOf(cache)).isEqualTo(limit.minus(ALMOST_IDLE.multipliedBy(2)));

    await(cache.expire("k", Duration.ofDays(1)));
    assertRestarts(cache, cache.get("k"));
    assertRestarts(cache, cache.get("k"));
  }

  @Test
  void theCachesTtlIsTheLimit() {
    ExpiringCache<String, String> cache = expiring().idleTimeout(IDLE).build();
    await(cache.put("k", "v"));
    for (int i = 0; i < 2; i++) {
      stored.age(ALMOST_IDLE);
      assertThat(await(cache.get("k"))).isEqualTo("v");
    }
    assertThat(await(cache.remainingTtl("k"))).isLessThanOrEqualTo(Duration.ofMinutes(10));
  }

  @Test
  void anInstanceWithoutTheOptionOrWithMorePartitionsExtendsItAllTheSame() {
    await(withoutLimit().reliableExpiry().build().put("k", "v"));
    ExpiringCache<String, String> without = expiring().build();
    assertRestarts(without, without.get("k"));
    assertRestarts(without, without.replace("k", "w"));
    without.release();

    Rekindle partitioned =
        closeLater(
            Rekindle.builder()
                .uri(stored.redis().uri())
                .commandTimeout(PATIENCE)
                .connectTimeout(PATIENCE)
                .partitions(64)
                .connect());
    ExpiringCache<String, String> moved = expiringOn(partitioned).build();
    await(moved.expiryStats());
    assertRestarts(moved, moved.get("k"));
  }

  @Test
  void manyReadsMakeOneWriteEvenOnAFullServerAndTheEntryHasSixMoreBytes() {
    RedisServer server = ownServer();
    ReactiveCache<String, String> cache = withoutLimit().build();
    await(cache.put("k", "12345678"));
    stored.age(ALMOST_IDLE);
    server.commands().configSet("maxmemory", "1");
    server.commands().configResetstat();

    for (int i = 0; i < 100; i++) {
      assertThat(await(cache.get("k"))).isEqualTo("12345678");
    }

    assertThat(server.info("cmdstat_set")).startsWith("calls=1,");
    assertThat(await(cache.remainingTtl("k"))).isGreaterThan(ALMOST_IDLE);
    assertThat(server.commands().strlen(name + ":k")).isEqualTo(32 + 6 + 8);
  }

  @Test
  void nearHitsDoNotLetAnEntryLookIdle() {
    Duration idle = Duration.ofSeconds(4);
    ReactiveCache<String, String> cache = withoutLimit().idleTimeout(idle).nearCache(10).build();
    ReactiveCache<String, String> other = withoutLimit().build();
    await(cache.get("connects").then(other.get("connects")).then(cache.put("k", "v")));
    Instant until = stored.now().plusSeconds(1);

    for (Instant read = stored.now(); read.isBefore(until); read = stored.now()) {
      assertThat(await(Flux.range(0, 5).concatMap(_ -> cache.get("k")).count())).isEqualTo(5);
      assertThat(deadlineOf(other)).isAfterOrEqualTo(read.plus(idle));
    }

    assertThat(cache.stats().nearHits()).isPositive();
  }

  @Test
  void aCallerThatWaitedForALeaseExtendsWhatItFinds() {
    RedisServer server = ownServer();
    ReactiveCache<String, String> cache = withoutLimit().build();
    byte[] key = (name + ":k").getBytes(UTF_8);
    await(cache.put("k", "v"));
    stored.age(ALMOST_IDLE);
    byte[] aged = server.binary().getdel(key);
    Disposable holder =
        withoutLimit().leaseTime(HOUR).build().get("k", _ -> Mono.never()).subscribe();
    eventually(() -> assertThat(server.binary().exists(key)).isOne());
    CompletableFuture<String> waiter = cache.get("k", _ -> Mono.just("loaded")).toFuture();
    eventually(() -> assertThat(cache.stats().leaseWaits()).isOne());

    server.binary().set(key, aged);

    assertThat(waiter).succeedsWithin(PATIENCE).isEqualTo("v");
    assertThat(await(cache.remainingTtl("k"))).isGreaterThan(ALMOST_IDLE);
    holder.dispose();
  }

  @Test
  void theSlackNeverEatsIntoTheTimeout() {
    Random random = new Random(1);
    for (int i = 1; i < 100_000; i++) {
      long timeout = i < 1_000 ? i : random.nextLong(1, 1L << random.nextInt(10, 42));
      long lifetime = IdleTimeout.lifetimeFor(timeout);
      assertThat(lifetime - IdleTimeout.slackOf(lifetime)).isBetween(timeout, timeout + 1);
      assertThat(lifetime - timeout)
          .isLessThanOrEqualTo(Math.min(timeout / 10 + 1, SLACK.toMillis()));
    }
  }

  @Test
  void optionsThatGoByAValuesAgeAreRefused() {
    assertThatThrownBy(() -> ordinary().idleTimeout(IDLE).refreshAhead().build())
        .hasMessageContainingAll("idleTimeout", "refreshAhead");
    assertThatThrownBy(() -> ordinary().idleTimeout(Duration.ZERO))
        .hasMessageContaining("idleTimeout must be positive");
  }
}
