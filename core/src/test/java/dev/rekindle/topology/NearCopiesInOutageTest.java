package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.awaitOutage;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** One instance loses its link to Redis, and another keeps writing. */
class NearCopiesInOutageTest {
  private static final Duration MAX_AGE = Duration.ofMinutes(5);
  private static final String LOADED = "loaded";

  private final String name = UUID.randomUUID().toString();
  private final MovableClock clock = new MovableClock();
  @AutoClose private final TcpProxy network = TcpProxy.to(RedisServer.shared());
  @AutoClose private final Rekindle other = connected(RedisServer.shared().uri());

  @AutoClose
  private final Rekindle rekindle =
      ready(clock.drive(Rekindle.builder()).uri(network.uri()).connect());

  private final ReactiveCache<String, String> writer = options(other).build();

  private CacheBuilder<String, String> options(Rekindle instance) {
    return strings(instance, name).cacheAbsent(Clients.LONG_TTL).tags((key, _) -> List.of(key));
  }

  private CacheBuilder<String, String> optedIn() {
    return options(rekindle).nearCache(10).nearCacheInOutage(MAX_AGE);
  }

  /** Stores "old" under the keys, and gives the cache its near copies of them. */
  private ReactiveCache<String, String> holding(
      CacheBuilder<String, String> builder, String... keys) {
    ReactiveCache<String, String> cache = builder.build();
    List.of(keys).forEach(key -> result(writer.put(key, "old")));
    List.of(keys).forEach(key -> awaitNear(cache, key));
    return cache;
  }

  private static void awaitNear(ReactiveCache<String, String> cache, String key) {
    long before = cache.stats().nearHits();
    eventually()
        .until(() -> {
          result(cache.get(key));
          return cache.stats().nearHits() > before;
        });
  }

  private void cut() {
    network.cut();
    awaitOutage(rekindle);
  }

  private static String read(ReactiveCache<String, String> cache, String key) {
    return result(cache.get(key, _ -> Mono.just(LOADED)));
  }

  @Test
  void withoutTheOptionEveryReadLoads() {
    ReactiveCache<String, String> cache = holding(options(rekindle).nearCache(10), "a");
    cut();

    assertThat(read(cache, "a")).isEqualTo(LOADED);
  }

  @Test
  void everyKindOfReadIsServedUntilTheMaximumAge() {
    ReactiveCache<String, String> cache = holding(optedIn(), "a");
    result(writer.get("none", _ -> Mono.empty()));
    awaitNear(cache, "none");
    cut();
    long fallbacks = cache.stats().fallbacks();
    clock.advance(MAX_AGE.minusMinutes(1));

    assertThat(read(cache, "a")).isEqualTo("old");
    assertThat(cache.stats().fallbacks()).isEqualTo(fallbacks + 1);
    assertThat(result(cache.get("a"))).isEqualTo("old");
    assertThat(read(cache, "none")).isNull();
    assertThat(result(cache.getAll(List.of("a", "b", "none"), keys -> Mono.just(Tour.echo(keys)))))
        .isEqualTo(Map.of("a", "old", "b", "b"));

    clock.advance(Duration.ofMinutes(1));
    assertThat(read(cache, "a")).isEqualTo(LOADED);
  }

  @Test
  void aSilentLinkIsAnOutageToo() {
    ReactiveCache<String, String> cache = holding(optedIn(), "a");
    network.blackHole();
    awaitOutage(rekindle);

    assertThat(read(cache, "a")).isEqualTo("old");
  }

  @Test
  void aDeadlineStillHolds() {
    ReactiveCache<String, String> cache = holding(optedIn(), "a");
    result(writer.put("brief", "old", Duration.ofMinutes(1)));
    awaitNear(cache, "brief");
    cut();
    clock.advance(Duration.ofMinutes(2));

    assertThat(read(cache, "brief")).isEqualTo(LOADED);
    assertThat(read(cache, "a")).isEqualTo("old");
  }

  @Test
  void thisInstancesFailedWritesStillCount() {
    ReactiveCache<String, String> cache = holding(optedIn(), "put", "invalidated", "tagged");
    cut();

    result(cache.put("put", "new").onErrorComplete());
    result(cache.invalidate("invalidated").onErrorComplete());
    assertThat(List.of("put", "invalidated", "tagged"))
        .map(key -> read(cache, key))
        .containsExactly(LOADED, LOADED, "old");

    result(cache.invalidateTag("tagged").onErrorComplete());
    assertThat(read(cache, "tagged")).isEqualTo(LOADED);
  }

  @Test
  void onceRedisIsBackNoMissedWriteStaysHidden() {
    ReactiveCache<String, String> cache = holding(optedIn(), "a");
    cut();
    result(writer.put("a", "new"));
    assertThat(read(cache, "a")).isEqualTo("old");

    network.heal();
    ready(rekindle);

    assertThat(read(cache, "a")).isEqualTo("new");
  }

  @Test
  void anInvalidationBetweenTwoOutagesCountsEvenForAKeyThatRedisNoLongerHad() {
    ReactiveCache<String, String> cache = holding(optedIn(), "a");
    cut();
    result(writer.invalidate("a"));
    network.heal();
    ready(rekindle);
    result(cache.invalidateTag("a"));
    cut();

    assertThat(read(cache, "a")).isEqualTo(LOADED);
  }

  @Test
  void aCacheThatFailsClosedFailsOnlyWithoutACopy() {
    ReactiveCache<String, String> cache = holding(optedIn().failClosed(), "a");
    cut();

    assertThat(read(cache, "a")).isEqualTo("old");
    assertThatThrownBy(() -> read(cache, "b")).isInstanceOf(RedisUnavailableException.class);
  }

  @Test
  void theOptionNeedsANearCache() {
    assertThatIllegalStateException()
        .isThrownBy(options(rekindle).nearCacheInOutage(MAX_AGE)::build)
        .withMessageContaining("nearCache(...)");
  }
}
