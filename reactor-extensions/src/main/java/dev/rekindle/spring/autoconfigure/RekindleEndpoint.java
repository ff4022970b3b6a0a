package dev.rekindle.spring.autoconfigure;

import dev.rekindle.DeadLetter;
import dev.rekindle.EntryReport;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import reactor.core.publisher.Mono;

/** {@code /actuator/rekindle}: caches' settings and expiry work, and single entries. No values. */
@Endpoint(id = "rekindle", defaultAccess = Access.READ_ONLY)
final class RekindleEndpoint {
  private static final int MAX_DEAD_LETTERS = 100;

  private final Supplier<List<ReactiveCache<?, ?>>> caches;

  RekindleEndpoint(Supplier<List<ReactiveCache<?, ?>>> caches) {
    this.caches = caches;
  }

  @ReadOperation
  public Map<String, Object> caches() {
    return Map.of("caches", caches.get().stream().map(ReactiveCache::name).sorted().toList());
  }

  /** Describes the entry with this key text, or else the cache. Null is "not found". */
  @ReadOperation
  public @Nullable Mono<Map<String, Object>> cache(@Selector String name, @Nullable String key) {
    ReactiveCache<?, ?> cache = named(name);
    if (cache == null) {
      return null;
    }
    return key == null ? describe(cache) : inspect(cache, key);
  }

  /** Delivers a cache's dead letters again. */
  @WriteOperation
  public @Nullable Mono<Map<String, Long>> requeue(@Selector String name) {
    return named(name) instanceof ExpiringCache<?, ?> cache
        ? cache
            .deadLetters()
            .filterWhen(DeadLetter::requeue)
            .count()
            .map(count -> Map.of("requeued", count))
        : null;
  }

  private @Nullable ReactiveCache<?, ?> named(String name) {
    return caches.get().stream().filter(cache -> cache.name().equals(name)).findAny().orElse(null);
  }

  private static Mono<Map<String, Object>> describe(ReactiveCache<?, ?> cache) {
    Map<String, String> settings = cache.admin().settings();
    if (!(cache instanceof ExpiringCache<?, ?> expiring)) {
      return Mono.just(Map.of("settings", settings));
    }
    return Mono.zip(
        expiring.expiryStats(),
        expiring.deadLetters().take(MAX_DEAD_LETTERS).map(RekindleEndpoint::describe).collectList(),
        (stats, letters) -> Map.of("settings", settings, "expiry", stats, "deadLetters", letters));
  }

  private static Map<String, Object> describe(DeadLetter<?, ?> letter) {
    return Map.of(
        "key", letter.rawKey(),
        "deadline", letter.deadline(),
        "attempts", letter.attempts(),
        "reason", letter.reason());
  }

  private static Mono<Map<String, Object>> inspect(ReactiveCache<?, ?> cache, String key) {
    return cache.admin().inspectRaw(key).map(RekindleEndpoint::describe);
  }

  private static Map<String, Object> describe(EntryReport entry) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("redisKey", entry.redisKey());
    fields.put("state", entry.state());
    fields.put("loading", entry.isLoading());
    entry.age().ifPresent(age -> fields.put("age", age));
    entry.deadline().ifPresent(deadline -> fields.put("deadline", deadline));
    entry.tier().ifPresent(tier -> fields.put("tier", tier));
    fields.put("bytes", entry.bytes());
    fields.put("tags", entry.tags());
    return fields;
  }
}
