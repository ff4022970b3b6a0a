package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Waits.PATIENCE;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/**
 * Random calls on a few keys, with TTLs, leases and timeouts so short that they all run into each
 * other. The seed picks the options and the calls; the threads pick the order.
 */
class TurmoilTest extends OnOneServer {
  private static final int KEYS = 6;
  private static final int MAX_PENDING = 1_000;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void everyCallEndsNoReadIsStaleAndNothingStaysPending(int seed) {
    Rekindle.Builder client = patient(fleet.server().uri()).maxPendingOperations(MAX_PENDING);
    try (Rekindle first = connect(client);
        Rekindle second = connect(client)) {
      String name = uniqueName();
      Source source = new Source();
      Random random = new Random(seed);
      List<Mono<?>> calls = new ArrayList<>();
      List<Instance> instances =
          List.of(
              new Instance(first, name, seed, source), new Instance(second, name, seed, source));
      for (int i = 0; i < 1_200; i++) {
        calls.add(instances.get(random.nextInt(2)).randomCall(random));
      }

      await(Flux.fromIterable(calls).flatMap(call -> call, 24).then());

      assertThat(source.staleReads).isEmpty();
      assertThat(instances.get(0).cache.stats().refusedCommits()).isPositive();
      List.of(first, second).forEach(rekindle -> eventually(() -> assertNothingPending(rekindle)));
    }
  }

  /** A leaked call would leave no room for the last of these. */
  private static void assertNothingPending(Rekindle rekindle) {
    ReactiveCache<String, String> cache = strings(rekindle, uniqueName()).ttl(TTL).build();
    Disposable hung = cache.getAll(keys(MAX_PENDING - 1), keys -> Mono.never()).subscribe();
    try {
      StepVerifier.create(cache.get("last")).expectComplete().verify(PATIENCE);
    } finally {
      hung.dispose();
    }
  }

  /** A version for each key, and the latest whose invalidation has completed. */
  private static final class Source {
    final AtomicLongArray versions = new AtomicLongArray(KEYS);
    final AtomicLongArray confirmed = new AtomicLongArray(KEYS);
    final Queue<String> staleReads = new ConcurrentLinkedQueue<>();
  }

  private static final class Instance {
    final ReactiveCache<Integer, Long> cache;
    private final Source source;

    /** With a near cache, only the instance's own invalidations take effect at once. */
    private final AtomicLongArray confirmed;

    Instance(Rekindle rekindle, String name, int seed, Source source) {
      CacheBuilder<Integer, Long> builder =
          rekindle
              .cache(name, Integer.class, Long.class)
              .ttl(Duration.ofMillis(15))
              .leaseTime(Duration.ofMillis(20))
              .loadTimeout(Duration.ofMillis(40))
              .tags((key, value) -> List.of("of " + key))
              .staleIfError(TTL);
      boolean near = (seed & 1) != 0;
      if (near) {
        builder.nearCache(4).cacheAbsent(Duration.ofMillis(5));
      }
      if ((seed & 2) != 0) {
        builder.refreshAhead(0.8).staleWhileRevalidate(Duration.ofMillis(5));
      }
      if ((seed & 4) != 0) {
        builder.softTimeout(Duration.ofMillis(2), TTL).maxConcurrentLoads(2, Duration.ofMillis(10));
      }
      this.cache = builder.build();
      this.source = source;
      this.confirmed = near ? new AtomicLongArray(KEYS) : source.confirmed;
    }

    Mono<?> randomCall(Random random) {
      int key = random.nextInt(KEYS);
      List<Integer> pair = List.of(key, random.nextInt(KEYS));
      Mono<?> latency = latency(random);
      Mono<?> call =
          switch (random.nextInt(20)) {
            case 0 -> update(key, cache.invalidate(key));
            case 1 -> update(key, cache.invalidateTag("of " + key));
            case 2 -> checked(cache.get(key).map(value -> Map.of(key, value)));
            case 3 -> cache.get(key, absent -> latency.then(Mono.empty()));
            case 4, 5, 6, 7 -> checked(cache.getAll(pair, keys -> load(keys, latency)));
            default ->
                checked(
                    cache
                        .get(key, one -> load(Set.of(key), latency).map(found -> found.get(key)))
                        .map(value -> Map.of(key, value)));
          };
      return (random.nextInt(6) == 0 ? call.take(Duration.ofMillis(random.nextInt(3))) : call)
          .onErrorComplete(IOException.class)
          .onErrorComplete(LoadTimeoutException.class)
          .onErrorComplete(OverloadedException.class);
    }

    private static Mono<?> latency(Random random) {
      int way = random.nextInt(100);
      if (way < 12) {
        return way < 2 ? Mono.never() : Mono.error(new IOException());
      }
      return way < 40 ? Mono.empty() : Mono.delay(Duration.ofMillis(way % 5));
    }

    private Mono<Map<Integer, Long>> load(Set<Integer> keys, Mono<?> latency) {
      return latency.thenReturn(
          keys.stream().collect(Collectors.toMap(key -> key, source.versions::get)));
    }

    private Mono<Void> update(int key, Mono<Void> invalidation) {
      return Mono.fromSupplier(() -> source.versions.incrementAndGet(key))
          .flatMap(version ->
              invalidation.doOnSuccess(
                  done -> confirmed.accumulateAndGet(key, version, Math::max)));
    }

    private Mono<?> checked(Mono<Map<Integer, Long>> read) {
      return Mono.defer(() -> {
        long[] floors = IntStream.range(0, KEYS).mapToLong(confirmed::get).toArray();
        return read.doOnNext(found ->
            found.forEach((key, version) -> {
              if (version < floors[key]) {
                source.staleReads.add("key " + key + ": " + version + " after " + floors[key]);
              }
            }));
      });
    }
  }
}
