package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Entries, near copies and an expiry stream that were there before a failover and must outlive it.
 */
final class Survivors {
  private static final List<String> KEYS = Tour.keys(300);

  private final ReactiveCache<String, String> near;
  private final ReactiveCache<String, String> far;
  private final ExpiringCache<String, String> due;
  private final Set<String> expired = ConcurrentHashMap.newKeySet();

  Survivors(Rekindle rekindle, RedisDeployment redis) {
    near = strings(rekindle, "kept").nearCache(1000).build();
    far = strings(rekindle, "kept").build();
    due =
        strings(rekindle, "due").reliableExpiry().visibilityTimeout(Duration.ofSeconds(2)).build();
    insist(far.putAll(Tour.echo(KEYS)).then(due.putAll(Tour.echo(KEYS))));
    eventually().until(() -> read(near).size() == KEYS.size());
    due.onExpiry(event -> Mono.fromRunnable(() -> expired.add(event.value())));
    redis.primaries().forEach(RedisServer::awaitReplica);
  }

  void verify() {
    eventually().until(() -> read(far).equals(Tour.echo(KEYS)));
    insist(far.invalidateAll(KEYS));
    eventually().until(() -> read(near).isEmpty());
    insist(Flux.fromIterable(KEYS).flatMap(key -> due.expire(key, Duration.ofMillis(1))).then());
    eventually().untilAsserted(() -> assertThat(expired).containsExactlyInAnyOrderElementsOf(KEYS));
  }

  private static Map<String, String> read(ReactiveCache<String, String> cache) {
    return result(Flux.fromIterable(KEYS).flatMap(cache::get).collectMap(value -> value));
  }
}
