package dev.rekindle.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE;

import dev.rekindle.DeadLetter;
import dev.rekindle.EntryReport;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryAdmin;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.spring.internal.cache.NamedCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * {@code /actuator/rekindle}: caches' settings and expiry work, and single entries. No values. Its
 * operations block, because under Spring MVC a {@code Mono} could not choose its status.
 */
@WebEndpoint(id = "rekindle", defaultAccess = Access.READ_ONLY)
final class RekindleEndpoint {
  private static final int MAX_DEAD_LETTERS = 100;

  private final Supplier<List<ReactiveCache<?, ?>>> caches;
  private final Function<String, Optional<NamedCache>> annotated;

  /** Takes the caches, and Spring's view of those that no bean declares. */
  RekindleEndpoint(
      Supplier<List<ReactiveCache<?, ?>>> caches,
      Function<String, Optional<NamedCache>> annotated) {
    this.caches = caches;
    this.annotated = annotated;
  }

  @ReadOperation
  public Map<String, Object> caches() {
    return Map.of("caches", caches.get().stream().map(ReactiveCache::name).sorted().toList());
  }

  /** Describes the entry with this key text, or else the cache. */
  @ReadOperation
  public WebEndpointResponse<Object> cache(@Selector String name, @Nullable String key) {
    return answer(
        named(name).flatMap(cache -> key == null ? describe(cache) : inspect(cache, key)));
  }

  /** Delivers a group's dead letters again: by default the default group's, for any reason. */
  @WriteOperation
  public WebEndpointResponse<Object> requeue(
      @Selector String name, @Nullable String group, @Nullable String reason) {
    String whose = requireNonNullElse(group, ExpiryGroup.DEFAULT);
    return answer(
        named(name)
            .mapNotNull(cache -> cache.admin() instanceof ExpiryAdmin<?> admin ? admin : null)
            .flatMap(admin ->
                reason == null
                    ? admin.requeueDeadLetters(whose)
                    : admin.requeueDeadLetters(whose, reason))
            .map(count -> Map.of("requeued", count)));
  }

  private static WebEndpointResponse<Object> answer(Mono<?> body) {
    try {
      return body.blockOptional()
          .map(WebEndpointResponse<Object>::new)
          .orElseGet(() -> new WebEndpointResponse<>(STATUS_NOT_FOUND));
    } catch (IllegalArgumentException e) {
      return failure(e, STATUS_BAD_REQUEST);
    } catch (RedisUnavailableException e) {
      return failure(e, STATUS_SERVICE_UNAVAILABLE);
    }
  }

  private static WebEndpointResponse<Object> failure(RuntimeException cause, int status) {
    return new WebEndpointResponse<>(Map.of("error", String.valueOf(cause.getMessage())), status);
  }

  private Mono<ReactiveCache<?, ?>> named(String name) {
    return Flux.fromIterable(caches.get()).filter(cache -> cache.name().equals(name)).next();
  }

  private Mono<Map<String, Object>> describe(ReactiveCache<?, ?> cache) {
    Map<String, String> settings =
        annotated.apply(cache.name()).map(NamedCache::settings).orElseGet(cache.admin()::settings);
    if (!(cache instanceof ExpiringCache<?, ?> expiring)) {
      return Mono.just(Map.of("settings", settings));
    }
    return Mono.zip(
        work(expiring),
        expiring
            .admin()
            .groups()
            .filter(group -> !group.equals(ExpiryGroup.DEFAULT))
            .concatMap(group -> work(expiring.group(group)).map(work -> Map.entry(group, work)))
            .collectMap(Map.Entry::getKey, Map.Entry::getValue, LinkedHashMap::new),
        (own, groups) -> {
          Map<String, Object> fields = new LinkedHashMap<>(own);
          fields.put("groups", groups);
          fields.put("settings", settings);
          return fields;
        });
  }

  private static Mono<Map<String, Object>> work(ExpiryGroup<?, ?> group) {
    return Mono.zip(
        group.expiryStats(),
        group.deadLetters().take(MAX_DEAD_LETTERS).map(RekindleEndpoint::describe).collectList(),
        (stats, letters) -> Map.of("expiry", stats, "deadLetters", letters));
  }

  private static Map<String, Object> describe(DeadLetter<?, ?> letter) {
    return Map.of(
        "key", letter.rawKey(),
        "deadline", letter.deadline(),
        "attempts", letter.attempts(),
        "reason", letter.reason());
  }

  private Mono<Map<String, Object>> inspect(ReactiveCache<?, ?> cache, String key) {
    return annotated
        .apply(cache.name())
        .map(spring -> spring.inspect(key))
        .orElseGet(() -> cache.admin().inspectRaw(key))
        .map(RekindleEndpoint::describe);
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
