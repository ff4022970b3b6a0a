package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.HandlerOptions;
import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How hosted services differ from Redis, going by their manuals. */
class ManagedServicesTest {
  @AutoClose private final RedisServer redis = RedisServer.start();

  private ServiceProxy replacing(List<String> original, List<String> replacement)
      throws IOException {
    return new ServiceProxy(
        redis, () -> command -> command.equals(original) ? replacement : command);
  }

  private ServiceProxy showingPolicy(String line) throws IOException {
    return replacing(List.of("INFO", "memory"), List.of("ECHO", "# Memory\r\n" + line + "\r\n"));
  }

  private static Mono<Void> putReliably(Rekindle rekindle) {
    ExpiringCache<String, String> cache = strings(rekindle, "due").reliableExpiry().build();
    return cache.put("a", "b");
  }

  @Test
  void aShardedEndpointThatLooksLikeOneServerCarriesEveryFeature() throws IOException {
    try (ServiceProxy service = new ServiceProxy(redis, Sharded::new);
        Rekindle rekindle = connected(service.uri())) {
      Tour.take(rekindle);
    }
  }

  @Test
  void keysAndTagsMayHoldBracesWhereTheHashTagEndsAtTheLastOne() throws IOException {
    List<String> keys = IntStream.range(0, 100).mapToObj(i -> "{\"id\":{" + i + "}}x}").toList();
    try (ServiceProxy service = new ServiceProxy(redis, Sharded::new);
        Rekindle rekindle = patient().uri(service.uri()).connect();
        Rekindle other = connected(service.uri())) {
      ReactiveCache<String, String> near = tagged(rekindle).nearCache(1_000).build();
      ReactiveCache<String, String> far = tagged(other).build();
      String key = keys.getFirst();

      assertThat(result(near.getAll(keys, missing -> Mono.just(Tour.echo(missing)))))
          .isEqualTo(Tour.echo(keys));
      assertThat(result(far.get(key))).isEqualTo(key);
      eventually().until(() -> key.equals(result(near.get(key))) && near.stats().nearHits() > 0);
      result(far.put(key, "new"));
      eventually().until(() -> "new".equals(result(near.get(key))));
      result(far.invalidateTag("{all}"));
      assertThat(result(far.getAll(keys, _ -> Mono.just(Map.of())))).isEmpty();

      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
      result(
          Flux.fromIterable(keys).flatMap(each -> due.put(each, "v", Duration.ofMillis(1))).then());
      assertThat(
              result(
                  due.expirations()
                      .take(keys.size())
                      .delayUntil(Expiration::ack)
                      .map(Expiration::key)
                      .collectList()))
          .containsExactlyInAnyOrderElementsOf(keys);
    }
  }

  private static CacheBuilder<String, String> tagged(Rekindle rekindle) {
    return strings(rekindle, "{c}").tags((_, _) -> List.of("{all}")).failClosed();
  }

  private ServiceProxy withoutTracking() throws IOException {
    return new ServiceProxy(
        redis,
        () ->
            command ->
                command.contains("TRACKING")
                    ? ServiceProxy.error("ERR unknown subcommand 'TRACKING'")
                    : command);
  }

  @Test
  void withoutTrackingAnIdleCacheOf64PartitionsSendsUnder100CommandsASecond() throws IOException {
    MovableClock clock = new MovableClock();
    try (ServiceProxy service = withoutTracking();
        Rekindle rekindle =
            Clients.ready(clock.drive(patient().uri(service.uri()).partitions(64)).connect())) {
      ExpiringCache<String, String> cache = strings(rekindle, "due").reliableExpiry().build();
      cache.onExpiry(_ -> Mono.empty());
      result(cache.expiryStats()); // It waits for the search for older data.
      // The first look at each set has ended once a ping goes alone.
      eventually()
          .until(() -> {
            long sent = service.requests();
            result(rekindle.ping());
            return service.requests() == sent + 1;
          });

      long before = service.requests();
      long start = clock.nanos();
      while (clock.nanos() - start < Duration.ofSeconds(21).toNanos()) {
        clock.advance(Duration.ofMillis(100));
        result(rekindle.ping());
        before++;
      }

      double perSecond = (service.requests() - before) * 1e9 / (clock.nanos() - start);
      assertThat(perSecond).isBetween(40.0, 100.0);
    }
  }

  @Test
  void withoutTrackingEventsAndTheirRetriesStillCome() throws IOException {
    try (ServiceProxy service = withoutTracking();
        Rekindle rekindle = patient().uri(service.uri()).partitions(64).connect()) {
      ExpiringCache<String, String> cache = strings(rekindle, "due").reliableExpiry().build();
      Set<String> handled = ConcurrentHashMap.newKeySet();
      Duration soon = Duration.ofMillis(20);
      cache.onExpiry(
          event ->
              event.attempt() < 9
                  ? Mono.error(new IllegalStateException("expected by the test"))
                  : Mono.fromRunnable(() -> handled.add(event.key())),
          HandlerOptions.defaults().withMaxAttempts(9).withBackoff(soon, soon));

      result(Flux.fromIterable(Tour.keys(20)).flatMap(key -> cache.put(key, "v", soon)).then());

      // Eight retries that each waited for a poll would outlast the wait.
      eventually().until(() -> handled.size() == 20);
    }
  }

  @Test
  void timeMayComeAsIntegers() throws IOException {
    String asIntegers = "local t = redis.call('TIME') return {tonumber(t[1]), tonumber(t[2])}";
    try (ServiceProxy service = replacing(List.of("TIME"), List.of("EVAL", asIntegers, "0"));
        Rekindle rekindle = connected(service.uri())) {
      Tour.take(rekindle);
    }
  }

  @Test
  void aReplicaMayCallItselfASlave() throws IOException {
    String hello = "return {'version', '7.4.0', 'mode', 'standalone', 'role', 'slave'}";
    try (ServiceProxy service = replacing(List.of("HELLO", "3"), List.of("EVAL", hello, "0"));
        Rekindle rekindle = patient().uri(service.uri()).connect()) {
      assertThatThrownBy(() -> result(rekindle.ping()))
          .isInstanceOf(RedisUnavailableException.class)
          .hasMessageContaining("replica");
    }
  }

  @Test
  void redis60IsNamedAsTooOld() throws IOException {
    String hello = "return {'version', '6.0.14', 'mode', 'standalone', 'role', 'master'}";
    try (ServiceProxy service = replacing(List.of("HELLO", "3"), List.of("EVAL", hello, "0"));
        Rekindle rekindle = patient().uri(service.uri()).connect()) {
      assertThatThrownBy(() -> result(rekindle.ping()))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContainingAll("6.2", "6.0.14");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"optimistic-volatile", "eviction", "volatile-then-any"})
  void reliableExpiryRefusesAPolicyThatItDoesNotKnow(String policy) throws IOException {
    try (ServiceProxy service = showingPolicy("maxmemory_policy:" + policy);
        Rekindle rekindle =
            patient().uri(service.uri()).assumeEvictionPolicy("noeviction").connect()) {
      assertThatThrownBy(() -> result(putReliably(rekindle)))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining(policy);
      assertThat(result(strings(rekindle, "plain").build().get("a", Mono::just))).isEqualTo("a");
    }
  }

  @Test
  void aPolicyThatTheServerDoesNotShowMustBeStated() throws IOException {
    try (ServiceProxy service = showingPolicy("used_memory:1");
        Rekindle unaware = connected(service.uri());
        Rekindle told =
            patient().uri(service.uri()).assumeEvictionPolicy("volatile-lru").connect()) {
      assertThatThrownBy(() -> result(putReliably(unaware)))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining("assumeEvictionPolicy");
      assertThat(result(putReliably(told).thenReturn("stored"))).isEqualTo("stored");
    }
  }

  /**
   * The keys of a script or a transaction must share a slot, and the hash tag runs from a key's
   * first opening brace to its last closing one.
   */
  private static final class Sharded implements ServiceProxy.Rule {
    private final List<String> keys = new ArrayList<>();
    private boolean inTransaction;

    @Override
    public List<String> rewrite(List<String> command) {
      if (!inTransaction) {
        keys.clear();
      }
      switch (command.getFirst()) {
        case "MULTI" -> inTransaction = true;
        case "EXEC" -> inTransaction = false;
        case "EVAL", "EVALSHA" ->
            keys.addAll(command.subList(3, 3 + Integer.parseInt(command.get(2))));
        case "MSET" -> {
          for (int i = 1; inTransaction && i < command.size(); i += 2) {
            keys.add(command.get(i));
          }
        }
        default -> {}
      }
      return keys.stream().map(Sharded::slot).distinct().count() > 1
              && !command.getFirst().equals("EXEC")
          ? ServiceProxy.error("ERR CROSSSLOT Keys in request don't hash to the same slot")
          : command;
    }

    private static int slot(String key) {
      int open = key.indexOf('{');
      int close = key.lastIndexOf('}');
      String tag = open >= 0 && close > open ? key.substring(open + 1, close) : key;
      return Math.floorMod(tag.hashCode(), SlotHash.SLOT_COUNT);
    }
  }
}
