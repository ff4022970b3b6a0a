package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.awaitOutage;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static dev.rekindle.topology.Clients.withDefaults;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** What callers see while Redis is dead, frozen or out of reach. */
class OutageTest {
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final TcpProxy network = TcpProxy.to(redis);

  private final AtomicInteger loads = new AtomicInteger();
  private final Sinks.One<String> source = Sinks.one();

  @Test
  void withRedisFrozenOnlyTheFirstReadWaitsForTheTimeout() {
    try (Rekindle rekindle = withDefaults(redis.uri())) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      redis.freeze();

      // One after another: at a timeout each, they would take a quarter of an hour.
      List<String> keys = Tour.keys(1000);
      assertThat(
              result(
                  Flux.fromIterable(keys)
                      .concatMap(key -> cache.get(key, Mono::just))
                      .collectList()))
          .isEqualTo(keys);
      assertThat(cache.stats().fallbacks()).isEqualTo(1000);
      assertThat(rekindle.isAvailable()).isFalse();

      redis.thaw();
      awaitCaching(cache);
    }
  }

  @Test
  void anApplicationStartsWhileRedisIsDown() {
    redis.kill();
    try (Rekindle rekindle = Rekindle.connect(redis.uri())) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      assertThat(result(cache.get("a", Mono::just))).isEqualTo("a");
      assertThat(result(cache.get("a"))).isNull();
      assertThat(result(cache.getAll(Tour.keys(3), keys -> Mono.just(Tour.echo(keys))))).hasSize(3);
      assertUnavailable(rekindle.ping());

      redis.restart();
      awaitCaching(cache);
    }
  }

  @Test
  void anApplicationStartsWhileRedisIsFrozen() {
    redis.freeze();
    try (Rekindle rekindle =
        Rekindle.builder().uri(redis.uri()).connectTimeout(Duration.ofSeconds(1)).connect()) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      assertThat(result(cache.get("a", Mono::just))).isEqualTo("a");

      redis.thaw();
      awaitCaching(cache);
    }
  }

  @Test
  void aServerThatIsBusyWithSomeoneElsesScriptIsAnOutage() throws IOException {
    try (Rekindle rekindle = connected(redis.uri());
        Socket other = new Socket(InetAddress.getLoopbackAddress(), redis.port())) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      redis.commands().configSet("lua-time-limit", "10");
      other.getOutputStream().write("EVAL \"while true do end\" 0\r\n".getBytes(US_ASCII));
      awaitOutage(rekindle);

      assertThat(result(cache.get("a", Mono::just))).isEqualTo("a");
      assertUnavailable(cache.put("a", "b"));

      redis.commands().scriptKill();
      awaitCaching(cache);
    }
  }

  @Test
  void anIdleClientNoticesASilentLinkAndItsReturn() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      network.blackHole();
      awaitOutage(rekindle);
      network.heal();

      awaitCaching(strings(ready(rekindle), "c").build());
    }
  }

  /**
   * Those who came after the first load began cannot know that it is current, and share another.
   */
  @Test
  void callersStillShareLoadsDuringAnOutage() {
    try (Rekindle rekindle = cutOff()) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      CompletableFuture<List<String>> callers =
          Flux.range(0, 1000)
              .flatMap(i -> cache.get("a", this::load), 1000)
              .collectList()
              .toFuture();
      eventually().until(() -> loads.get() > 0);
      source.tryEmitValue("loaded").orThrow();

      assertThat(result(Mono.fromFuture(callers))).hasSize(1000).containsOnly("loaded");
      assertThat(loads.get()).isLessThanOrEqualTo(2);
    }
  }

  @Test
  void aCallerNeverGetsAFallbackLoadThatBeganBeforeIt() {
    try (Rekindle rekindle = cutOff()) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      CompletableFuture<String> early = cache.get("a", this::load).toFuture();
      eventually().until(() -> loads.get() == 1);

      CompletableFuture<String> late = cache.get("a", key -> Mono.just("new")).toFuture();
      source.tryEmitValue("old").orThrow();

      assertThat(early).succeedsWithin(PATIENCE).isEqualTo("old");
      assertThat(late).succeedsWithin(PATIENCE).isEqualTo("new");
    }
  }

  @Test
  void theLoadBoundHoldsDuringAnOutage() {
    try (Rekindle rekindle = cutOff()) {
      ReactiveCache<String, String> cache =
          strings(rekindle, "c").maxConcurrentLoads(4, PATIENCE).build();
      AtomicInteger running = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      Mono<String> loader =
          Mono.fromRunnable(() -> most.accumulateAndGet(running.incrementAndGet(), Math::max))
              .then(source.asMono())
              .doOnNext(value -> running.decrementAndGet());

      CompletableFuture<Long> callers =
          Flux.fromIterable(Tour.keys(200))
              .flatMap(key -> cache.get(key, k -> loader))
              .count()
              .toFuture();
      eventually().until(() -> running.get() >= 4);
      source.tryEmitValue("loaded").orThrow();

      assertThat(callers).succeedsWithin(PATIENCE).isEqualTo(200L);
      assertThat(most).hasValue(4);
    }
  }

  @Test
  void aLoadThatLosesRedisHalfwayStillAnswersItsCallerAndItsWaiters() {
    try (Rekindle holder = connected(network.uri());
        Rekindle waiter = connected(network.uri())) {
      CompletableFuture<String> held = strings(holder, "c").build().get("a", this::load).toFuture();
      eventually().until(() -> loads.get() == 1);
      ReactiveCache<String, String> waiting = strings(waiter, "c").build();
      CompletableFuture<String> waited = waiting.get("a", key -> Mono.just("own")).toFuture();
      eventually().until(() -> waiting.stats().leaseWaits() > 0);

      network.cut();
      source.tryEmitValue("loaded").orThrow();

      assertThat(held).succeedsWithin(PATIENCE).isEqualTo("loaded");
      assertThat(waited).succeedsWithin(PATIENCE).isEqualTo("own");
    }
  }

  @Test
  void aCacheThatFailsClosedDoesNotLoad() {
    try (Rekindle rekindle = cutOff()) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").failClosed().build();

      assertUnavailable(cache.get("a"));
      assertUnavailable(cache.get("a", this::load));
      assertUnavailable(cache.getAll(Set.of("a"), keys -> load("a").thenReturn(Map.of())));
      assertThat(loads).hasValue(0);
    }
  }

  @Test
  void everyWriteReportsFailure() {
    try (Rekindle rekindle = cutOff()) {
      ReactiveCache<String, String> cache =
          strings(rekindle, "c").tags((key, value) -> List.of("t")).build();

      assertUnavailable(cache.put("a", "b"));
      assertUnavailable(cache.putAll(Map.of("a", "b")));
      assertUnavailable(cache.putIfAbsent("a", "b"));
      assertUnavailable(cache.expire("a", PATIENCE));
      assertUnavailable(cache.remove("a"));
      assertUnavailable(cache.invalidate("a"));
      assertUnavailable(cache.invalidateAll(Set.of("a")));
      assertUnavailable(cache.invalidateTag("t"));
      assertUnavailable(cache.clear());
    }
  }

  @Test
  void aWriteWhoseReplyIsLostFailsAndIsNotSentAgain() {
    try (Rekindle rekindle = connected(network.uri())) {
      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
      result(due.expiryStats().then(due.put("other", "loads the script")));
      network.dropReplies();
      CompletableFuture<Void> write = due.put("a", "b").toFuture();
      eventually().until(() -> redis.commands().del("due~:a") == 1);
      network.cut(); // The reply may not have reached the proxy yet.
      network.heal();

      assertUnavailable(Mono.fromFuture(write));
      insist(due.put("other", "follows any replay"));
      assertThat(redis.commands().exists("due~:a")).isZero();
    }
  }

  @Test
  void aNearCacheStopsServingOnASilentLink() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      ReactiveCache<String, String> near = strings(rekindle, "c").nearCache(10).build();
      eventually()
          .until(
              () -> "a".equals(result(near.get("a", Mono::just))) && near.stats().nearHits() > 0);

      network.blackHole();
      redis.commands().del("c:a");
      eventually().until(() -> result(near.get("a")) == null);

      network.heal();
      long nearHits = near.stats().nearHits();
      eventually()
          .until(() -> {
            assertThat(result(near.get("a", key -> Mono.just("new")))).isEqualTo("new");
            return near.stats().nearHits() > nearHits;
          });
    }
  }

  @Test
  void anExpiringCacheFailsRatherThanAnswerAbsent() {
    try (Rekindle rekindle = cutOff()) {
      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();

      assertUnavailable(due.get("a"));
      assertUnavailable(due.get("a", Mono::just));
      assertUnavailable(due.remainingTtl("a"));
      assertUnavailable(due.expiryStats());
    }
  }

  @Test
  void expiryStreamsResumeUnaidedWhetherTheyBeganBeforeOrDuringAnOutage() {
    try (Rekindle rekindle = connected(network.uri());
        Rekindle writer = connected(redis.uri())) {
      Set<String> expired = ConcurrentHashMap.newKeySet();
      strings(rekindle, "before")
          .reliableExpiry()
          .build()
          .expirations()
          .subscribe(event -> expired.add(event.value()));
      network.cut();
      awaitOutage(rekindle);
      strings(rekindle, "during")
          .reliableExpiry()
          .build()
          .onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.value())));
      for (String name : List.of("before", "during")) {
        result(strings(writer, name).reliableExpiry().build().put("a", name, Duration.ofMillis(1)));
      }

      network.heal();

      eventually().untilAsserted(() -> assertThat(expired).containsOnly("before", "during"));
    }
  }

  @Test
  void aRestartWithPersistenceKeepsWhatExpiredMeanwhile() {
    try (RedisServer durable = RedisServer.start("--appendonly", "yes", "--appendfsync", "always");
        Rekindle rekindle = connected(durable.uri())) {
      ExpiringCache<String, String> due = strings(rekindle, "due").reliableExpiry().build();
      result(due.put("order", "unpaid", Duration.ofMillis(1)));

      durable.restart();

      assertThat(result(due.expirations().next()).value()).isEqualTo("unpaid");
    }
  }

  private Rekindle cutOff() {
    Rekindle rekindle = connected(network.uri());
    network.cut();
    awaitOutage(rekindle);
    return rekindle;
  }

  private Mono<String> load(String key) {
    return source.asMono().doOnSubscribe(subscription -> loads.incrementAndGet());
  }

  private void awaitCaching(ReactiveCache<String, String> cache) {
    eventually().until(() -> result(cache.get("back", Mono::just).then(cache.get("back"))) != null);
    assertThat(redis.commands().exists("c:back")).isOne();
  }

  private static void assertUnavailable(Mono<?> call) {
    assertThatThrownBy(() -> result(call)).isInstanceOf(RedisUnavailableException.class);
  }
}
