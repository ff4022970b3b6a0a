package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.awaitOutage;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A write that fails leaves an old value in Redis, which must not come back with Redis. */
class RetriedInvalidationTest {
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final TcpProxy network = TcpProxy.to(redis);

  @AutoClose
  private final Rekindle rekindle =
      ready(Clients.patient().uri(network.uri()).maxPendingOperations(50_000).connect());

  private final ReactiveCache<String, String> cache =
      strings(rekindle, "c").nearCache(10).tags((key, value) -> List.of("tag-" + key)).build();

  private final ReactiveCache<String, String> sameName = strings(rekindle, "c").build();

  interface Write extends Function<ReactiveCache<String, String>, Mono<?>> {}

  static List<Named<Write>> writes() {
    return List.of(
        Named.of("put", cache -> cache.put("a", "new")),
        Named.of("putAll", cache -> cache.putAll(Map.of("a", "new"))),
        Named.of("remove", cache -> cache.remove("a")),
        Named.of("invalidate", cache -> cache.invalidate("a")),
        Named.of("invalidateAll", cache -> cache.invalidateAll(Set.of("a"))),
        Named.of("invalidateTag", cache -> cache.invalidateTag("tag-a")),
        Named.of("clear", ReactiveCache::clear));
  }

  private void demandAReplica() {
    Clients.demandAReplica(redis, rekindle);
  }

  @BeforeEach
  void storeOldValues() {
    result(cache.putAll(Map.of("a", "old", "b", "old")));
    assertThat(result(cache.get("a"))).isEqualTo("old");
  }

  @ParameterizedTest
  @MethodSource("writes")
  void theOldValueIsNeverReadAgainAndIsDeletedWhenRedisReturns(Write write) {
    failDuringAnOutage(write.apply(cache));
    network.heal();

    eventually()
        .until(() -> {
          assertThat(result(cache.get("a"))).isNull();
          return redis.commands().exists("c:a") == 0;
        });
  }

  @Test
  void theRetryNeedsNoCallToSetItOffAndSparesOtherKeys() {
    failDuringAnOutage(cache.invalidate("a"));
    network.heal();

    eventually().until(() -> redis.commands().exists("c:a") == 0);
    assertThat(result(cache.get("b"))).isEqualTo("old");
  }

  /**
   * A primary that has lost its replicas answers reads and refuses writes, the retry among them.
   */
  @Test
  void whileTheRetryCannotGetThroughThisInstanceLoadsInstead() {
    demandAReplica();
    assertThatThrownBy(() -> result(sameName.invalidate("a"))).hasMessageContaining("NOREPLICAS");

    assertThat(result(cache.get("a"))).isNull();
    assertThat(result(cache.get("a", key -> Mono.just("new")))).isEqualTo("new");
    assertThat(result(cache.getAll(Set.of("a"), keys -> Mono.just(Map.of("a", "new")))))
        .containsEntry("a", "new");
    assertThat(result(sameName.get("a"))).isNull();
    assertThat(redis.commands().exists("c:a")).isOne();

    redis.commands().configSet("min-replicas-to-write", "0");
    eventually().until(() -> redis.commands().exists("c:a") == 0);
  }

  @Test
  void aLaterWriteThatSucceedsCancelsTheRetry() {
    demandAReplica();
    assertThatThrownBy(() -> result(sameName.invalidateAll(Set.of("a", "b"))))
        .hasMessageContaining("NOREPLICAS");
    redis.commands().configSet("min-replicas-to-write", "0");

    insist(cache.put("a", "newer"));

    eventually().until(() -> redis.commands().exists("c:b") == 0);
    assertThat(result(cache.get("a"))).isEqualTo("newer");
  }

  @Test
  void whenTooManyWritesFailToRememberTheWholeCacheIsInvalidated() {
    result(strings(rekindle, "other").build().put("a", "unrelated"));
    failDuringAnOutage(cache.invalidate("a"));
    result(Flux.range(0, 200_000).flatMap(i -> cache.invalidate("k" + i).onErrorComplete()).then());
    network.heal();

    eventually()
        .until(() -> {
          assertThat(result(cache.get("a"))).isNull();
          return redis.commands().exists("c:a", "c:b") == 0;
        });
    assertThat(redis.commands().exists("other:a")).isOne();
    eventually().until(() -> result(cache.put("a", "new").then(cache.get("a"))) != null);
  }

  @Test
  void aLargePutAllThatRedisRefusesCostsNoOtherEntry() {
    redis.commands().configSet("min-replicas-to-write", "1");
    redis.commands().configSet("maxmemory", "1");
    assertThatThrownBy(() -> result(sameName.putAll(Tour.echo(Tour.keys(25_000)))))
        .hasMessageFindingMatch("OOM|NOREPLICAS");
    assertThat(result(sameName.get("b"))).isEqualTo("old");

    redis.commands().configSet("min-replicas-to-write", "0");
    redis.commands().configSet("maxmemory", "0");

    eventually().until(() -> "new".equals(result(loadTwice("k24999"))));
    assertThat(result(sameName.get("b"))).isEqualTo("old");
  }

  private Mono<String> loadTwice(String key) {
    return sameName.get(key, _ -> Mono.just("new")).then(sameName.get(key));
  }

  @Test
  void anExpiringCachesDataIsNotDeletedBecauseAWriteFailed() {
    ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
    result(due.put("order", "unpaid"));
    failDuringAnOutage(due.put("order", "changed"));
    failDuringAnOutage(cache.invalidate("a"));
    network.heal();

    eventually().until(() -> redis.commands().exists("c:a") == 0);
    ready(rekindle);
    assertThat(result(due.get("order"))).isEqualTo("unpaid");
  }

  @Test
  void aFailedWriteThatArrivesAfterAllDoesNotLandOnALaterOne() {
    try (TcpProxy slow = TcpProxy.to(redis);
        Rekindle impatient = Clients.withDefaults(slow.uri())) {
      ReactiveCache<String, String> data = strings(impatient, "due").reliableExpiry().build();
      insist(data.put("a", "first"));
      slow.stall();

      // The read starts the silence, so the write fails long before a timeout of its own.
      Mono<Void> zombie = data.put("a", "zombie").delaySubscription(Duration.ofMillis(400));
      result(Mono.when(data.get("a").onErrorComplete(), zombie.onErrorComplete()));
      insist(data.put("a", "last"));
      slow.heal();

      eventually().until(() -> slow.connections() == 2);
      assertThat(result(data.get("a"))).isEqualTo("last");
    }
  }

  private void failDuringAnOutage(Mono<?> write) {
    network.cut();
    awaitOutage(rekindle);
    assertThatThrownBy(() -> result(write)).isInstanceOf(RedisUnavailableException.class);
  }
}
