package dev.rekindle.topology;

import static org.awaitility.Awaitility.await;

import dev.rekindle.CacheBuilder;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionFactory;
import reactor.core.publisher.Mono;

/** Clients and waits whose limits a busy machine does not reach. */
final class Clients {
  static final Duration PATIENCE = Duration.ofSeconds(40);
  static final Duration LONG_TTL = Duration.ofMinutes(10);

  private Clients() {}

  /** A client that never takes a slow machine for an outage. */
  static Rekindle.Builder patient() {
    return Rekindle.builder().commandTimeout(PATIENCE).connectTimeout(PATIENCE);
  }

  /** Connects a {@link #patient()} client, and waits until it is connected. */
  static Rekindle connected(String uri) {
    return ready(patient().uri(uri).connect());
  }

  /** Connects with the default timeouts, for tests in which silence must count as an outage. */
  static Rekindle withDefaults(String uri) {
    return ready(Rekindle.connect(uri));
  }

  static Rekindle ready(Rekindle rekindle) {
    eventually().until(rekindle::isAvailable);
    return rekindle;
  }

  static void awaitOutage(Rekindle rekindle) {
    eventually().until(() -> !rekindle.isAvailable());
  }

  static CacheBuilder<String, String> strings(Rekindle rekindle, String name) {
    return rekindle.cache(name, String.class, String.class).ttl(LONG_TTL);
  }

  /** Sets {@code min-replicas-to-write}. An instance on Redis 6.2 takes a moment to learn of it. */
  static void demandAReplica(RedisServer redis, Rekindle rekindle) {
    redis.commands().configSet("min-replicas-to-write", "1");
    Mono<Void> write = strings(rekindle, "probe").build().invalidate("k");
    eventually().until(() -> result(write.thenReturn(false).onErrorReturn(true)));
  }

  static <T> T result(Mono<T> call) {
    return call.block(PATIENCE);
  }

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
  }

  /** Repeats a write until it is confirmed, as an application would during a failover. */
  static void insist(Mono<?> write) {
    Callable<Boolean> confirmed = () -> result(write.thenReturn(true));
    eventually().ignoreException(RedisUnavailableException.class).until(confirmed);
  }
}
