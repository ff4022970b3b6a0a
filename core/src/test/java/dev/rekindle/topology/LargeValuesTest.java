package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.LONG_TTL;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.RekindleException;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Mono;

/** A large value is staged in a key of its own, which a script then renames. */
class LargeValuesTest {
  private static final String LARGE = "large ".repeat(2_000);
  private static final String OTHER = "other ".repeat(3_000);

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final Rekindle rekindle = Clients.connected(redis.uri());

  interface Kind extends Function<CacheBuilder<String, String>, ReactiveCache<String, String>> {}

  static List<Named<Kind>> kinds() {
    return List.of(
        Named.of("plain", CacheBuilder::build),
        Named.of("idle", builder -> builder.idleTimeout(Duration.ofMinutes(5)).build()),
        Named.of("tagged", builder -> builder.tags((_, _) -> List.of("tag")).build()),
        Named.of("indexed", builder -> builder.tiers(ExpiryTiers.indexed()).build()),
        Named.of("expiring", builder -> builder.reliableExpiry().build()));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void whatIsPutOrLoadedPassesThroughNoScript(Kind kind) {
    ReactiveCache<String, String> cache = kind.apply(strings(rekindle, "c"));
    Map<String, String> mixed = Map.of("a", OTHER, "b", "small", "c", LARGE, "d", "small too");
    redis.commands().configSet("slowlog-log-slower-than", "0");
    redis.commands().configSet("slowlog-max-len", "10000");

    result(cache.put("a", LARGE));
    result(cache.putAll(mixed));
    assertThat(result(cache.putIfAbsent("absent", LARGE))).isTrue();
    assertThat(result(cache.putIfAbsent("absent", OTHER))).isFalse();
    result(cache.get("loaded", _ -> Mono.just(LARGE)));

    mixed.forEach((key, value) -> assertThat(result(cache.get(key))).isEqualTo(value));
    for (String key : List.of("absent", "loaded")) {
      assertThat(result(cache.get(key))).isEqualTo(LARGE);
      assertThat(result(cache.remainingTtl(key))).isBetween(Duration.ofMinutes(3), LONG_TTL);
    }
    assertThat(redis.commands().slowlogGet(10_000))
        .map(logged -> (List<?>) ((List<?>) logged).get(3))
        .filteredOn(command -> command.toString().contains("large large"))
        .isNotEmpty()
        .allSatisfy(command -> assertThat(command.get(1).toString()).contains("#staged:"));
    assertNothingIsStaged();
  }

  @Test
  void itHasItsOwnNativeTtlOrNone() {
    result(strings(rekindle, "c").noJitter().build().put("a", LARGE));
    result(strings(rekindle, "due").reliableExpiry().build().put("a", LARGE));
    result(
        rekindle.cache("ever", String.class, String.class).neverExpire().build().put("a", LARGE));

    assertThat(Duration.ofMillis(redis.commands().pttl("c:a")))
        .isBetween(LONG_TTL.dividedBy(2), LONG_TTL);
    assertThat(redis.commands().pttl("due~:a")).isEqualTo(-1);
    assertThat(redis.commands().pttl("ever:a")).isEqualTo(-1);
  }

  @Test
  void itsTagsAndANearCacheCoverIt() {
    ReactiveCache<String, String> far =
        strings(rekindle, "c").tags((_, _) -> List.of("tag")).build();
    try (Rekindle other = Clients.connected(redis.uri())) {
      ReactiveCache<String, String> near = strings(other, "c").nearCache(10).build();
      result(far.put("a", LARGE));
      eventually().until(() -> LARGE.equals(result(near.get("a"))) && near.stats().nearHits() > 0);

      result(far.put("a", OTHER));
      eventually().until(() -> OTHER.equals(result(near.get("a"))));

      result(far.invalidateTag("tag"));
      assertThat(result(far.get("a"))).isNull();
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void itReplacesNoForeignKey(Kind kind) {
    ReactiveCache<String, String> cache = kind.apply(strings(rekindle, "c"));
    List<String> foreign = List.of("c:a", "c~:a");
    foreign.forEach(key -> redis.commands().hset(key, "field", "theirs"));

    assertThatThrownBy(() -> result(cache.put("a", LARGE))).hasMessageContaining("did not write");

    foreign.forEach(key -> assertThat(redis.commands().hget(key, "field")).isEqualTo("theirs"));
    assertNothingIsStaged();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void anOvertakenLoadIsNotStored(Kind kind) {
    ReactiveCache<String, String> cache = kind.apply(strings(rekindle, "c"));
    try (Rekindle other = Clients.connected(redis.uri())) {
      ReactiveCache<String, String> there = kind.apply(strings(other, "c"));
      for (Mono<Void> write : List.of(there.clear(), there.put("a", OTHER))) {
        ManualLoader<String, String> loader = new ManualLoader<>();
        CompletableFuture<String> caller = cache.get("a", loader).toFuture();
        ManualLoader.Call<String, String> load = loader.call(1);

        result(write);
        load.complete(LARGE);

        assertThat(result(Mono.fromFuture(caller))).isEqualTo(LARGE);
        assertThat(result(there.get("a"))).isNotEqualTo(LARGE);
      }
    }
    assertNothingIsStaged();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void oneThatIsLostOnItsWayIsSentAgain(Kind kind) throws IOException {
    ServiceProxy.Rule evicting =
        command ->
            command.getFirst().equals("SET") && command.get(2).contains("large large")
                ? List.of("PING")
                : command;
    try (ServiceProxy service = new ServiceProxy(redis, () -> evicting);
        Rekindle behind = Clients.connected(service.uri())) {
      ReactiveCache<String, String> written = kind.apply(strings(behind, "c"));
      ReactiveCache<String, String> loaded = kind.apply(strings(behind, "d"));

      result(written.putAll(Map.of("a", OTHER, "b", LARGE)));
      result(loaded.get("a", _ -> Mono.just(LARGE)));

      assertThat(result(written.get("a"))).isEqualTo(OTHER);
      assertThat(result(written.get("b"))).isEqualTo(LARGE);
      assertThat(result(loaded.get("a"))).isEqualTo(LARGE);
    }
    assertNothingIsStaged();
  }

  @Test
  void aUserWhoMayNotRenameSendsValuesOnceUntilTheNextTrial() {
    redis.call("ACL", "SETUSER", "app", "on", ">p", "~*", "+@all", "-rename");
    MovableClock clock = new MovableClock();
    String uri = redis.uri().replace("//", "//app:p@");
    try (Rekindle limited = ready(clock.drive(patient()).uri(uri).connect())) {
      ReactiveCache<String, String> cache = strings(limited, "c").build();
      result(cache.put("a", LARGE));
      assertThat(result(cache.get("a"))).isEqualTo(LARGE);
      assertNothingIsStaged();

      redis.call("ACL", "SETUSER", "app", "+rename");
      redis.commands().configResetstat();
      result(cache.put("a", OTHER));
      assertThat(redis.info("cmdstat_rename")).isEmpty();

      clock.advance(Duration.ofSeconds(11));
      result(cache.put("a", LARGE));
      assertThat(redis.info("cmdstat_rename")).isNotEmpty();
    }
  }

  @Test
  void aFullServerRefusesItAndKeepsTheOldValue() {
    ReactiveCache<String, String> cache = strings(rekindle, "c").reliableExpiry().build();
    result(cache.put("a", LARGE));
    redis.commands().configSet("maxmemory", "1");

    assertThatThrownBy(() -> result(cache.put("a", OTHER)))
        .isInstanceOf(RekindleException.class)
        .hasMessageContaining("OOM");

    assertThat(result(cache.get("a"))).isEqualTo(LARGE);
    assertNothingIsStaged();
  }

  private void assertNothingIsStaged() {
    assertThat(redis.commands().keys("*staged*")).isEmpty();
  }
}
