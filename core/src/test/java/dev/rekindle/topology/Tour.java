package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.LONG_TTL;
import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.HandlerOptions;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Uses every feature once, to show that a way of connecting carries them all. */
final class Tour {
  private static final Duration SOON = Duration.ofMillis(20);

  private Tour() {}

  static List<String> keys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "k" + i).toList();
  }

  static Map<String, String> echo(Collection<String> keys) {
    return keys.stream().collect(toMap(identity(), identity()));
  }

  static void take(Rekindle rekindle) {
    result(rekindle.ping());
    singleKeys(strings(rekindle, "plain").cacheAbsent(LONG_TTL).failClosed().build());
    manyKeys(
        strings(rekindle, "tagged")
            .tiers(ExpiryTiers.graded())
            .ttl(Duration.ofHours(5))
            .tags((key, value) -> List.of(key.endsWith("0") ? "round" : "other"))
            .failClosed()
            .build());
    near(strings(rekindle, "near").nearCache(10).build(), strings(rekindle, "near").build());
    refresh(
        strings(rekindle, "fresh").revalidateEvery(SOON).leaseTime(Duration.ofMillis(300)).build());
    expiry(strings(rekindle, "due").reliableExpiry().build());
  }

  private static void singleKeys(ReactiveCache<String, String> cache) {
    assertThat(result(cache.get("a", key -> Mono.just("loaded")))).isEqualTo("loaded");
    assertThat(result(cache.get("a"))).isEqualTo("loaded");
    assertThat(result(cache.get("none", key -> Mono.empty()))).isNull();
    assertThat(result(cache.get("none", Mono::just))).isNull();
    assertThat(result(cache.putIfAbsent("a", "late"))).isFalse();
    assertThat(result(cache.expire("a", Duration.ofHours(1)))).isTrue();
    assertThat(result(cache.remainingTtl("a"))).isGreaterThan(LONG_TTL);
    assertThat(result(cache.remove("a"))).isEqualTo("loaded");
    Mono<String> failing = cache.get("a", key -> Mono.error(new ArithmeticException()));
    assertThat(result(failing.onErrorReturn(ArithmeticException.class, "failed")))
        .isEqualTo("failed");
    String large = "large".repeat(2_000);
    assertThat(result(cache.put("a", large).then(cache.get("a")))).isEqualTo(large);
    result(cache.put("a", "put").then(cache.invalidate("a")));
    assertThat(result(cache.get("a"))).isNull();
  }

  private static void manyKeys(ReactiveCache<String, String> cache) {
    List<String> keys = keys(200);
    result(cache.putAll(echo(keys.subList(0, 100))));
    assertThat(result(cache.getAll(keys, missing -> Mono.just(echo(missing)))))
        .isEqualTo(echo(keys));
    assertThat(cache.reindex().blockLast(PATIENCE)).isNotNull();
    result(cache.invalidateTag("round"));
    assertThat(result(cache.getAll(keys, missing -> Mono.just(Map.of())))).hasSize(180);
    result(cache.clear());
    assertThat(result(cache.getAll(keys, missing -> Mono.just(Map.of())))).isEmpty();
  }

  private static void near(ReactiveCache<String, String> near, ReactiveCache<String, String> far) {
    result(far.put("a", "old"));
    eventually().until(() -> "old".equals(result(near.get("a"))) && near.stats().nearHits() > 0);
    result(far.put("a", "new"));
    eventually().until(() -> "new".equals(result(near.get("a"))));
  }

  /** The loader is slow enough for its lease to be renewed. */
  private static void refresh(ReactiveCache<String, String> cache) {
    AtomicInteger loads = new AtomicInteger();
    Mono<String> loader =
        Mono.delay(Duration.ofMillis(150)).map(tick -> "v" + loads.incrementAndGet());
    String first = result(cache.get("a", key -> loader));
    eventually().until(() -> !first.equals(result(cache.get("a", key -> loader))));
  }

  private static void expiry(ExpiringCache<String, String> cache) {
    result(cache.put("order", "unpaid", SOON));
    Disposable failing =
        cache.onExpiry(
            event -> Mono.error(new IllegalStateException("the tour parks this event")),
            HandlerOptions.defaults().withMaxAttempts(2).withBackoff(SOON, SOON));
    eventually().until(() -> result(cache.expiryStats()).deadLetters() == 1);
    failing.dispose();
    result(cache.deadLetters().concatMap(DeadLetter::requeue).then());
    Expiration<String, String> event = result(cache.expirations().next());
    assertThat(event.value()).isEqualTo("unpaid");
    result(event.ack());
  }
}
