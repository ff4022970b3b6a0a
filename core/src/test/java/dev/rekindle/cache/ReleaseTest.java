package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import dev.rekindle.testing.TcpProxy;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class ReleaseTest extends OnOneServer {

  @Test
  void callsFailTheLeaseIsFreedAndTheEntriesStay() {
    SharedCache cache = fleet.cache(options -> options.nearCache(10));
    await(cache.here().put("kept", "v"));
    cache.awaitNearHit("kept");
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> waiting = cache.here().get("k", loader).toFuture();
    loader.call(1);

    cache.here().release();

    for (Mono<?> call :
        List.of(Mono.fromFuture(waiting), cache.here().get("kept"), cache.here().clear())) {
      assertThat(failureOf(call))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("released");
    }
    loader.call(1).awaitCancellation();
    assertThat(await(cache.there().get("k", loading("w")))).isEqualTo("w");
    ReactiveCache<String, String> again =
        Fleet.strings(fleet.here(), cache.here().name()).ttl(TTL).build();
    assertThat(await(again.get("kept", unexpected()))).isEqualTo("v");
  }

  @Test
  void aReleasedConsumersEventGoesToAnother() {
    SharedCache cache =
        fleet.build(options -> options.ttl(TTL).reliableExpiry().visibilityTimeout(TTL).build());
    ManualLoader<String, String> handler = new ManualLoader<>();
    ((ExpiringCache<String, String>) cache.here()).onExpiry(event -> handler.apply(event.key()));
    await(cache.here().put("k", "v", Duration.ofMillis(1)));
    handler.call(1);

    cache.here().release();

    handler.call(1).awaitCancellation();
    assertThat(await(((ExpiringCache<String, String>) cache.there()).expirations().next()).value())
        .isEqualTo("v");
  }

  @Test
  void anotherCacheOfTheSameNameGoesOnAndIsAnnounced() {
    String name = Fleet.uniqueName();
    ReactiveCache<String, String> first = Fleet.strings(fleet.here(), name).ttl(TTL).build();
    ReactiveCache<String, String> second = Fleet.strings(fleet.here(), name).ttl(TTL).build();
    CompletableFuture<List<ReactiveCache<?, ?>>> announced =
        fleet
            .here()
            .caches()
            .filter(cache -> cache.name().equals(name))
            .take(2)
            .collectList()
            .toFuture();

    first.release();
    first.release();

    assertThat(await(announced)).containsExactly(first, second);
    assertThat(await(second.get("k", loading("v")))).isEqualTo("v");
  }

  @Test
  void aFailedInvalidationIsStillRepairedAfterItsCacheIsReleased() {
    try (TcpProxy network = TcpProxy.to(fleet.server());
        Rekindle rekindle = Fleet.connect(Fleet.patient(network.uri()))) {
      ReactiveCache<String, String> cache =
          Fleet.strings(rekindle, Fleet.uniqueName()).ttl(TTL).build();
      await(cache.put("k", "old"));
      network.cut();
      assertThat(failureOf(cache.invalidate("k"))).isInstanceOf(RedisUnavailableException.class);

      cache.release();
      network.heal();

      eventually(() -> assertThat(fleet.keyspace(cache).keys()).isEmpty());
    }
  }

  @Test
  void nothingOfAReleasedCacheStaysInTheJvm() {
    List<WeakReference<Object>> tenants = Stream.generate(this::useAndRelease).limit(6).toList();

    eventually(() -> {
      System.gc();
      assertThat(tenants).allMatch(codec -> codec.refersTo(null));
    });
  }

  /** Every part of a cache holds its options, and so this TTL function. */
  private WeakReference<Object> useAndRelease() {
    String name = Fleet.uniqueName();
    BiFunction<String, String, Duration> ttl = (_, _) -> TTL.plusMillis(name.length());
    ReactiveCache<String, String> copies =
        Fleet.strings(fleet.here(), name)
            .ttl(ttl)
            .nearCache(10)
            .tiers(ExpiryTiers.graded())
            .build();
    ExpiringCache<String, String> data =
        Fleet.strings(fleet.here(), name + "-data").ttl(ttl).reliableExpiry().build();
    copies.keepWarm(List.of("warm"), loading("v"));
    data.onExpiry(_ -> Mono.empty());
    await(copies.get("k", loading("v")).then(copies.get("k")).then(data.put("k", "v")));
    copies.release();
    data.release();
    return new WeakReference<>(ttl);
  }
}
