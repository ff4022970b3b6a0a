package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Instances are replaced one by one with others that have a new setting, while all take calls. */
class RollingDeployTest extends ExpiryFixture {
  private static final int CALLERS = 4;

  record Order(String key, int revision) {}

  enum Kind {
    PLAIN,
    /** Ordinary, with a near cache, tags and indexed tiers. */
    INDEXED,
    EXPIRING
  }

  private final Set<String> owed = ConcurrentHashMap.newKeySet();
  private final Set<String> handled = ConcurrentHashMap.newKeySet();
  private final AtomicInteger revisions = new AtomicInteger();
  private volatile boolean converted;

  @ParameterizedTest
  @CsvSource({
    "STANDALONE, EXPIRING, 0, EXPIRING, 8",
    "CLUSTER, EXPIRING, 4, EXPIRING, 16",
    "STANDALONE, PLAIN, 0, PLAIN, 8",
    "CLUSTER, INDEXED, 4, INDEXED, 16",
    "STANDALONE, PLAIN, 0, EXPIRING, 0",
    "CLUSTER, INDEXED, 4, EXPIRING, 8"
  })
  void noCallFailsAndNothingIsLost(Topology topology, Kind from, int fewer, Kind to, int more) {
    use(topology.shared());
    Instance first = new Instance(from, fewer, to).serve();
    Instance second = new Instance(from, fewer, to).serve();
    await(
        Flux.fromIterable(keys(300))
            .flatMap(key -> first.cache.put(key, new Order(key, 0)))
            .then());
    converted = from == Kind.EXPIRING;

    Instance third = new Instance(to, more, to).serve();
    converted = to == Kind.EXPIRING;
    first.stop();
    Instance restarted = new Instance(from, fewer, to).serve();
    Instance fourth = new Instance(to, more, to).serve();
    for (Instance writer : List.of(second, restarted, third)) {
      await(writer.cache.put("shared", new Order("shared", revisions.incrementAndGet())));
      Order latest = await(writer.cache.get("shared"));
      assertThat(latest).isNotNull();
      for (Instance reader : List.of(second, restarted, fourth)) {
        eventually(() -> assertThat(await(reader.cache.get("shared"))).isEqualTo(latest));
      }
    }
    List.of(second, restarted, third).forEach(Instance::stop);
    fourth.rest();

    if (fourth.cache instanceof ExpiringCache<String, Order> expiring) {
      assertThat(await(Flux.fromIterable(keys(300)).flatMap(expiring::get).count())).isEqualTo(300);
      assertThat(owed).isNotEmpty();
      eventually(() -> assertThat(handled).containsAll(owed));
      assertThat(await(expiring.expiryStats()).deadLetters()).isZero();
    }
  }

  private final class Instance {
    final ReactiveCache<String, Order> cache;
    private final Rekindle rekindle;
    private final boolean keepsEntries;
    private final boolean tagged;
    private final AtomicInteger rounds = new AtomicInteger();
    private CompletableFuture<Void> traffic = CompletableFuture.allOf();
    private volatile boolean resting;

    Instance(Kind kind, int partitions, Kind goal) {
      Rekindle.Builder connection =
          Rekindle.builder()
              .uri(stored.redis().uri())
              .commandTimeout(PATIENCE)
              .connectTimeout(PATIENCE);
      rekindle =
          closeLater((partitions == 0 ? connection : connection.partitions(partitions)).connect());
      keepsEntries = goal == Kind.EXPIRING;
      tagged = kind != Kind.PLAIN;
      CacheBuilder<String, Order> options =
          rekindle.cache(name, String.class, Order.class).ttl(HOUR);
      if (tagged) {
        options = options.tags((key, _) -> List.of(key));
      }
      cache =
          switch (kind) {
            case PLAIN -> options.build();
            case INDEXED -> options.nearCache(100).tiers(ExpiryTiers.indexed()).build();
            case EXPIRING ->
                options.reliableExpiry().visibilityTimeout(Duration.ofSeconds(2)).build();
          };
      if (cache instanceof ExpiringCache<String, Order> expiring) {
        expiring.onExpiry(event -> Mono.fromRunnable(() -> handled.add(event.value().key())));
      }
    }

    Instance serve() {
      traffic =
          Flux.range(0, CALLERS)
              .flatMap(_ ->
                  Mono.defer(this::round)
                      .doOnSuccess(_ -> rounds.incrementAndGet())
                      .repeat(() -> !resting))
              .then()
              .toFuture();
      awaitRounds();
      return this;
    }

    private void awaitRounds() {
      int enough = rounds.get() + 2 * CALLERS;
      eventually(() -> assertThat(rounds.get() > enough || traffic.isDone()).isTrue());
      traffic.getNow(null); // Throws what a call has failed with.
    }

    void rest() {
      awaitRounds();
      resting = true;
      await(Mono.fromFuture(traffic));
    }

    void stop() {
      rest();
      rekindle.close();
    }

    private Mono<Void> round() {
      String key = "order" + revisions.incrementAndGet();
      boolean owesEvent = converted;
      Mono<Void> invalidation = tagged ? cache.invalidateTag(key) : cache.invalidate(key);
      return cache
          .get(key, _ -> Mono.just(new Order(key, 0)))
          // Puts that do not wait for each other must still apply in order.
          .thenMany(Flux.range(1, 3).flatMap(revision -> cache.put(key, new Order(key, revision))))
          .then(cache.update(key, order -> new Order(key, order.revision + 1)))
          .then(cache.get(key).map(Order::revision).singleOptional())
          .filter(found -> keepsEntries || found.isPresent()) // Copies start cold.
          .doOnNext(found -> assertThat(found).hasValue(4))
          .then(invalidation)
          .then(cache.get(key).doOnNext(found -> assertThat(found).isNull()))
          .then(cache.put(key, new Order(key, 5), Duration.ofMillis(20)))
          .then(Mono.fromRunnable(() -> owed.addAll(owesEvent ? Set.of(key) : Set.of())));
    }
  }
}
