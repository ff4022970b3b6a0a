package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.RekindleException;
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Redis answers, but it or this instance cannot take the work. */
class RefusedWritesTest {
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final Port nobody = Port.reserve();
  @AutoClose private final Rekindle rekindle = connected(redis.uri());

  private final ReactiveCache<String, String> cache = strings(rekindle, "c").build();

  enum Refusal {
    OOM,
    READONLY,
    NOREPLICAS
  }

  @ParameterizedTest
  @EnumSource
  void aMissIsLoadedAndAWriteFailsUntilRedisTakesWritesAgain(Refusal refusal) {

    refuse(refusal, true);

    assertThat(result(cache.get("a", Mono::just))).isEqualTo("a");
    assertThat(result(cache.getAll(Tour.keys(3), keys -> Mono.just(Tour.echo(keys))))).hasSize(3);
    assertThatThrownBy(() -> result(cache.put("b", "a private value")))
        .isInstanceOf(RekindleException.class)
        .hasMessageFindingMatch(refusal + "|replica")
        .hasMessageNotContaining("private");

    refuse(refusal, false);
    insist(cache.put("b", "stored"));
    assertThat(result(cache.get("b"))).isEqualTo("stored");
  }

  @ParameterizedTest
  @EnumSource
  void aLoadedValueReachesItsCallerWhenItsCommitIsRefused(Refusal refusal) {
    Sinks.One<String> source = Sinks.one();
    CompletableFuture<String> caller = cache.get("a", key -> source.asMono()).toFuture();
    eventually().until(() -> source.currentSubscriberCount() == 1);

    refuse(refusal, true);
    source.tryEmitValue("loaded").orThrow();

    assertThat(caller).succeedsWithin(PATIENCE).isEqualTo("loaded");
  }

  @Test
  void withoutReplicasNoWriteChangesAnythingFromAnInstancesFirstOn() {
    result(cache.put("a", "stored"));
    redis.commands().configSet("min-replicas-to-write", "1");

    try (Rekindle later = connected(redis.uri())) {
      var same = strings(later, "c").tags((key, _) -> List.of(key)).build();
      for (Mono<?> write :
          List.of(same.put("a", "new"), same.remove("a"), same.invalidateTag("a"), same.clear())) {
        assertThatThrownBy(() -> result(write)).hasMessageContaining("NOREPLICAS");
      }
      assertThat(result(cache.get("a"))).isEqualTo("stored");
    }
  }

  @Test
  void aFullRedisStillServesHitsAndInvalidations() {
    result(cache.put("a", "stored"));
    refuse(Refusal.OOM, true);
    assertThat(result(cache.get("miss", Mono::just))).isEqualTo("miss");

    assertThat(result(cache.get("a", Mono::just))).isEqualTo("stored");
    result(cache.invalidate("a"));
    assertThat(redis.commands().exists("c:a")).isZero();
    assertThat(rekindle.isAvailable()).isTrue();
  }

  @Test
  void localOverloadIsItsOwnErrorAndNoOutage() {
    try (Rekindle small = ready(patient().uri(redis.uri()).maxPendingOperations(100).connect())) {
      ReactiveCache<String, String> bounded = strings(small, "c").build();
      AtomicInteger overloaded = new AtomicInteger();
      redis.freeze();

      CompletableFuture<Long> served =
          Flux.fromIterable(Tour.keys(250))
              .flatMap(key ->
                  bounded
                      .get(key, Mono::just)
                      .doOnError(error -> overloaded.incrementAndGet())
                      .onErrorComplete(OverloadedException.class))
              .count()
              .toFuture();
      eventually().until(() -> overloaded.get() >= 150);
      assertThatThrownBy(() -> result(bounded.put("a", "b")))
          .isInstanceOf(OverloadedException.class)
          .hasMessageContaining("maxPendingOperations");
      assertThat(small.isAvailable()).isTrue();
      redis.thaw();

      assertThat(served).succeedsWithin(PATIENCE).isEqualTo(100L);
      assertThat(bounded.stats().fallbacks()).isZero();
      assertThat(result(bounded.put("a", "b").then(bounded.get("a")))).isEqualTo("b");
    }
  }

  private void refuse(Refusal refusal, boolean on) {
    switch (refusal) {
      case OOM -> redis.commands().configSet("maxmemory", on ? "1" : "0");
      case NOREPLICAS -> {
        if (on) {
          Clients.demandAReplica(redis, rekindle);
        } else {
          redis.commands().configSet("min-replicas-to-write", "0");
        }
      }
      case READONLY ->
          redis.call(
              "REPLICAOF",
              on ? Port.LOOPBACK : "NO",
              on ? Integer.toString(nobody.number()) : "ONE");
    }
  }
}
