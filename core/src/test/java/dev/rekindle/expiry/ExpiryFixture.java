package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCacheBuilder;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ExpiryStats;
import dev.rekindle.HandlerOptions;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Gives each test a cache name of its own, and closes the instances and servers that it opens. */
abstract class ExpiryFixture {
  /** Only a failing test waits this long. */
  static final Duration PATIENCE = Duration.ofSeconds(45);

  static final Duration HOUR = Duration.ofHours(1);

  /** Longer than any test, so that a claim ends only when the test ages it. */
  static final Duration VISIBILITY = Duration.ofMinutes(20);

  static final HandlerOptions QUICK_RETRIES =
      HandlerOptions.defaults().withBackoff(Duration.ofMillis(1), Duration.ofMillis(1));

  final String name = "expiry-" + UUID.randomUUID();
  StoredCache stored;
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  ExpiryFixture(Topology topology) {
    use(topology.shared());
  }

  ExpiryFixture() {
    this(Topology.STANDALONE);
  }

  @AfterEach
  void closeWhatWasOpened() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  final void use(RedisDeployment redis) {
    stored = new StoredCache(redis, name);
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  /** Moves this test to a server that no other test uses. */
  RedisServer ownServer(String... arguments) {
    RedisServer server = closeLater(RedisServer.start(arguments));
    use(server);
    return server;
  }

  /** Connects with timeouts that a busy machine does not trip. */
  static Rekindle connect(String uri) {
    return Rekindle.builder().uri(uri).commandTimeout(PATIENCE).connectTimeout(PATIENCE).connect();
  }

  Rekindle newInstance() {
    return closeLater(connect(stored.redis().uri()));
  }

  /** Starts building this test's cache on a new instance. */
  CacheBuilder<String, String> ordinary() {
    return on(newInstance());
  }

  CacheBuilder<String, String> on(Rekindle instance) {
    return instance.cache(name, String.class, String.class).ttl(HOUR);
  }

  /** Starts building this test's cache on a new instance, with reliable expiry. */
  ExpiringCacheBuilder<String, String> expiring() {
    return expiringOn(newInstance());
  }

  ExpiringCacheBuilder<String, String> expiringOn(Rekindle instance) {
    return on(instance).reliableExpiry().visibilityTimeout(VISIBILITY);
  }

  static <T> T await(Mono<T> result) {
    return result.block(PATIENCE);
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(assertion);
  }

  /** Waits until Redis's clock has moved on by {@code time}. */
  void letPass(Duration time) {
    Instant until = stored.now().plus(time);
    eventually(() -> assertThat(stored.now()).isAfter(until));
  }

  static List<String> keys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "k" + i).toList();
  }

  static String valueOf(String key) {
    return "value of " + key;
  }

  static void putUntil(ReactiveCache<String, String> cache, List<String> keys, Instant deadline) {
    await(Flux.fromIterable(keys).flatMap(key -> cache.put(key, valueOf(key), deadline)).then());
  }

  /** Writes entries whose deadline is now. */
  void putDue(ReactiveCache<String, String> cache, List<String> keys) {
    putUntil(cache, keys, stored.now());
  }

  /** Claims exactly {@code count} events, and leaves them unacknowledged. */
  static <K, V> List<Expiration<K, V>> claim(ExpiryGroup<K, V> cache, int count) {
    return await(cache.expirations().take(count).collectList());
  }

  static <K, V> Expiration<K, V> claimOne(ExpiryGroup<K, V> cache) {
    return claim(cache, 1).get(0);
  }

  static void ack(List<? extends Expiration<?, ?>> events) {
    await(Flux.fromIterable(events).flatMap(Expiration::ack).then());
  }

  static void assertWork(ExpiryGroup<?, ?> cache, long backlog, long pending, long deadLetters) {
    ExpiryStats stats = await(cache.expiryStats());
    assertThat(List.of(stats.backlog(), stats.pending(), stats.deadLetters()))
        .as("backlog, pending and dead letters")
        .containsExactly(backlog, pending, deadLetters);
  }

  static void assertNoWork(ExpiryGroup<?, ?> cache) {
    assertWork(cache, 0, 0, 0);
  }
}
