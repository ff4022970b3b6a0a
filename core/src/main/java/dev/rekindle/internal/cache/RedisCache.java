package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.CacheStats;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.ReindexProgress;
import dev.rekindle.internal.loading.Lookups;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reindexer;
import dev.rekindle.internal.storage.Write;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.writing.WritePipeline;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * {@link ReactiveCache} on the layers below: checks for nulls, picks the layer, and moves to the
 * scheduler.
 */
class RedisCache<K, V> implements ReactiveCache<K, V> {
  private final Parts<K, V> parts;
  private final Encoding<K, V> encoding;
  private final Lookups<K, V> lookups;
  private final WritePipeline writes;
  private final Reindexer reindexer;
  private final @Nullable Scheduler scheduler;

  RedisCache(Parts<K, V> parts) {
    this.parts = parts;
    this.encoding = parts.encoding();
    this.lookups = parts.lookups();
    this.writes = parts.writes();
    this.reindexer = new Reindexer(parts.envelope());
    this.scheduler = parts.scheduler();
  }

  final <T> Mono<T> emitted(Mono<T> result) {
    return scheduler == null ? result : result.publishOn(scheduler);
  }

  final <T> Flux<T> emitted(Flux<T> results) {
    return scheduler == null ? results : results.publishOn(scheduler, 1);
  }

  @Override
  public String name() {
    return parts.name();
  }

  @Override
  public Mono<V> get(K key) {
    return emitted(lookups.get(requireNonNull(key, "key"), null));
  }

  @Override
  public Mono<V> get(K key, Function<? super K, ? extends Mono<? extends V>> loader) {
    return emitted(lookups.get(requireNonNull(key, "key"), requireNonNull(loader, "loader")));
  }

  @Override
  public Mono<Map<K, V>> getAll(
      Collection<? extends K> keys, Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return emitted(lookups.getAll(requireNonNull(keys, "keys"), requireNonNull(loader, "loader")));
  }

  @Override
  public Mono<Void> put(K key, V value) {
    requireEntry(key, value);
    return write(() -> Write.put(encoding.key(key), encoding.entry(key, value)));
  }

  @Override
  public Mono<Void> put(K key, V value, Duration ttl) {
    requireEntry(key, value);
    requireNonNull(ttl, "ttl");
    return write(() -> Write.put(encoding.key(key), encoding.entry(key, value, ttl)));
  }

  @Override
  public Mono<Void> put(K key, V value, Instant deadline) {
    requireEntry(key, value);
    requireNonNull(deadline, "deadline");
    return write(() -> Write.putUntil(encoding.key(key), encoding.entry(key, value, deadline)));
  }

  @Override
  public Mono<Void> putAll(Map<? extends K, ? extends V> entries) {
    requireNonNull(entries, "entries");
    return emitted(
        writes.all(() ->
            entries.entrySet().stream()
                .map(entry ->
                    Write.put(
                        encoding.key(entry.getKey()),
                        encoding.entry(entry.getKey(), entry.getValue())))
                .toList()));
  }

  @Override
  public Mono<Boolean> putIfAbsent(K key, V value) {
    requireEntry(key, value);
    return emitted(
        writes.one(
            () -> Write.putIfAbsent(encoding.key(key), encoding.entry(key, value)),
            Completion.Outcome::applied));
  }

  @Override
  public Mono<Boolean> expire(K key, Duration ttl) {
    requireNonNull(key, "key");
    requireNonNull(ttl, "ttl");
    return emitted(
        writes.one(
            () -> Write.expire(encoding.key(key), Checks.millis("ttl", ttl)),
            Completion.Outcome::applied));
  }

  @Override
  public Mono<Duration> remainingTtl(K key) {
    return emitted(lookups.remainingTtl(requireNonNull(key, "key")));
  }

  @Override
  public Mono<V> remove(K key) {
    requireNonNull(key, "key");
    return emitted(writes.one(() -> Write.remove(encoding.key(key)), this::removedValue));
  }

  private @Nullable V removedValue(Completion.Outcome outcome) {
    Entry entry = outcome.entry();
    V value = entry == null ? null : encoding.decode(entry);
    if (entry != null && value == null && this instanceof ExpiringCache) {
      throw encoding.undecodable();
    }
    return value;
  }

  @Override
  public Mono<Void> invalidate(K key) {
    requireNonNull(key, "key");
    return write(() -> Write.delete(encoding.key(key)));
  }

  @Override
  public Mono<Void> invalidateAll(Collection<? extends K> keys) {
    requireNonNull(keys, "keys");
    return emitted(
        writes.all(() -> keys.stream().map(key -> Write.delete(encoding.key(key))).toList()));
  }

  @Override
  public Mono<Void> invalidateTag(String tag) {
    requireNonNull(tag, "tag");
    return emitted(Mono.defer(() -> writes.invalidateTag(tag, encoding.tag(tag))));
  }

  @Override
  public Mono<Void> clear() {
    return emitted(writes.clear());
  }

  @Override
  public Disposable keepWarm(
      Collection<? extends K> keys,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency) {
    Checks.state(
        !(this instanceof ExpiringCache),
        "cache \"" + name() + "\" has reliable expiry, so it cannot keep keys warm");
    Checks.positive("concurrency", concurrency);
    return lookups.keepWarm(
        requireNonNull(keys, "keys"),
        requireNonNull(loader, "loader"),
        concurrency,
        parts.closing());
  }

  @Override
  public Flux<ReindexProgress> reindex() {
    return emitted(reindexer.reindex());
  }

  @Override
  public CacheStats stats() {
    return parts.counters().snapshot();
  }

  private Mono<Void> write(Supplier<Write> preparation) {
    return emitted(writes.one(preparation, outcome -> null));
  }

  private static void requireEntry(Object key, Object value) {
    requireNonNull(key, "key");
    requireNonNull(value, "value");
  }
}
