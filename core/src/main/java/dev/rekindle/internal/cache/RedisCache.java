package dev.rekindle.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.CacheAdmin;
import dev.rekindle.CacheStats;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.ReindexProgress;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.loading.GetPipeline;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.EncodedEntry;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Ending;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.storage.Reindexer;
import dev.rekindle.internal.storage.Write;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.EntryAccess;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import dev.rekindle.internal.writing.WritePipeline;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * {@link ReactiveCache} on the layers below: checks for nulls, picks the layer, and moves to the
 * scheduler.
 */
class RedisCache<K, V> implements ReactiveCache<K, V>, EntryAccess<K, V>, OrderedWrites<K, V> {
  final CacheLifetime lifetime;
  private final Parts<K, V> parts;
  private final Encoding<K, V> encoding;
  private final GetPipeline<K, V> gets;
  private final WritePipeline writes;
  private final Reindexer reindexer;
  private final @Nullable Scheduler scheduler;

  RedisCache(Parts<K, V> parts) {
    this.parts = parts;
    this.encoding = parts.encoding();
    this.gets = parts.gets();
    this.lifetime = parts.lifetime();
    this.writes = parts.writes();
    this.reindexer = new Reindexer(parts.envelope());
    this.scheduler = parts.scheduler();
  }

  /** Moves a result from a user thread to the cache's scheduler, if it has one. */
  final <T> Mono<T> emitted(Mono<T> result) {
    return scheduler == null ? result : result.publishOn(scheduler);
  }

  final <T> Mono<T> offTheLoop(Mono<T> result) {
    return parts.handoff().emit(result, scheduler);
  }

  final <T> Flux<T> offTheLoop(Flux<T> results) {
    return parts.handoff().emit(results, scheduler);
  }

  @Override
  public String name() {
    return parts.name();
  }

  @Override
  public Mono<V> get(K key) {
    return emitted(gets.get(requireNonNull(key, "key"), null, null));
  }

  @Override
  public Mono<V> get(K key, Function<? super K, ? extends Mono<? extends V>> loader) {
    return emitted(gets.get(requireNonNull(key, "key"), requireNonNull(loader, "loader"), null));
  }

  @Override
  public Mono<Optional<V>> find(K key) {
    return emitted(
        Mono.defer(() -> {
          AtomicBoolean absent = new AtomicBoolean();
          return gets.get(key, null, () -> absent.set(true))
              .singleOptional()
              .filter(value -> value.isPresent() || absent.get());
        }));
  }

  @Override
  public Mono<Map<K, V>> getAll(
      Collection<? extends K> keys, Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return emitted(gets.getAll(requireNonNull(keys, "keys"), requireNonNull(loader, "loader")));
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
    return write(() ->
        Write.putUntil(
            encoding.key(key), encoding.entryWithoutLifetime(key, value), Ending.at(deadline)));
  }

  @Override
  public Mono<Void> put(K key, @Nullable V value, EntryTerms terms) {
    return write(() -> {
      EncodedEntry entry =
          value == null ? encoding.absence(terms) : encoding.entry(key, value, terms);
      return entry == null ? Write.delete(encoding.key(key)) : Write.put(encoding.key(key), entry);
    });
  }

  @Override
  public Mono<Void> writeThrough(K key, V value, EntryTerms terms, long beganNanos) {
    return emitted(
        writes.one(
            () ->
                Write.putUnlessOvertaken(
                    encoding.key(key), encoding.entry(key, value, terms), beganNanos),
            outcome -> {
              if (outcome.code() == Write.OVERTAKEN) {
                throw new RekindleException(
                    "Cache \"%s\" kept a value that was stored while this one was written to the source. Either can be the newer: read the source, and put that"
                        .formatted(name()),
                    null);
              }
              return null;
            }));
  }

  @Override
  public Mono<Void> fill(K key, @Nullable V value, EntryTerms terms, long beganNanos) {
    if (holdsData()) {
      return Mono.empty();
    }
    return emitted(
        writes.optional(() -> {
          EncodedEntry entry =
              value == null ? encoding.absence(terms) : encoding.entryIfStorable(key, value, terms);
          return entry == null
              ? null
              : Write.putIfAbsentAndUnchanged(encoding.key(key), entry, beganNanos);
        }));
  }

  @Override
  public boolean holdsData() {
    return parts.envelope().holdsData();
  }

  @Override
  public boolean hasTags() {
    return encoding.hasTags();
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
  public Mono<V> update(K key, UnaryOperator<V> function) {
    return change(key, neverNull(function), () -> Ending.KEPT);
  }

  @Override
  public Mono<V> update(K key, UnaryOperator<V> function, Duration ttl) {
    return change(key, neverNull(function), after(ttl));
  }

  @Override
  public Mono<Boolean> compareAndSet(K key, V expected, V value) {
    return change(key, ifEqual(expected, value), () -> Ending.KEPT).hasElement();
  }

  @Override
  public Mono<Boolean> compareAndSet(K key, V expected, V value, Duration ttl) {
    return change(key, ifEqual(expected, value), after(ttl)).hasElement();
  }

  private Mono<V> change(K key, Function<V, @Nullable V> function, Supplier<Ending> ending) {
    return emitted(parts.updater().update(requireNonNull(key, "key"), function, ending));
  }

  private Function<V, @Nullable V> neverNull(UnaryOperator<V> function) {
    requireNonNull(function, "function");
    return current -> requireNonNull(function.apply(current), "an update's function returned null");
  }

  private Function<V, @Nullable V> ifEqual(V expected, V value) {
    requireNonNull(expected, "expected");
    requireNonNull(value, "value");
    return current -> Objects.deepEquals(expected, current) ? value : null;
  }

  private static Supplier<Ending> after(Duration ttl) {
    requireNonNull(ttl, "ttl");
    return () -> Ending.after(ttl);
  }

  @Override
  public Mono<Boolean> expire(K key, Duration ttl) {
    return expire(key, after(ttl));
  }

  @Override
  public Mono<Boolean> expireAt(K key, Instant deadline) {
    requireNonNull(deadline, "deadline");
    return expire(key, () -> Ending.at(deadline));
  }

  private Mono<Boolean> expire(K key, Supplier<Ending> ending) {
    requireNonNull(key, "key");
    return emitted(
        writes.one(
            () -> Write.expire(encoding.key(key), ending.get()), Completion.Outcome::applied));
  }

  @Override
  public Mono<Duration> remainingTtl(K key) {
    requireNonNull(key, "key");
    return offTheLoop(
        Mono.defer(() -> gets.fetch(encoding.key(key))).mapNotNull(RedisCache::timeLeft));
  }

  private static @Nullable Duration timeLeft(Reading reading) {
    Entry entry = reading.entry();
    if (entry == null || entry.kind() != Entry.Kind.VALUE || entry.deadline() <= reading.now()) {
      return null;
    }
    return entry.lifetime() == Lifetimes.FOREVER
        ? ChronoUnit.FOREVER.getDuration()
        : Duration.ofMillis(entry.deadline() - reading.now());
  }

  @Override
  public Mono<V> remove(K key) {
    requireNonNull(key, "key");
    return announced(writes.one(() -> Write.remove(encoding.key(key)), this::removedValue));
  }

  private @Nullable V removedValue(Completion.Outcome outcome) {
    Entry entry = outcome.entry();
    return entry == null ? null : encoding.decode(entry);
  }

  @Override
  public Mono<Void> invalidate(K key) {
    requireNonNull(key, "key");
    return announced(writes.one(() -> Write.delete(encoding.key(key)), _ -> null));
  }

  @Override
  public Mono<Void> invalidateAll(Collection<? extends K> keys) {
    requireNonNull(keys, "keys");
    return Mono.defer(() -> {
      List<Write> deletes = keys.stream().map(key -> Write.delete(encoding.key(key))).toList();
      return announced(writes.all(() -> deletes));
    });
  }

  @Override
  public Mono<Void> invalidateTag(String tag) {
    requireNonNull(tag, "tag");
    return announced(Mono.defer(() -> writes.invalidateTag(tag, encoding.tag(tag))));
  }

  @Override
  public Mono<Void> clear() {
    return announced(writes.clear());
  }

  /** Tells the interceptors of an invalidation, unless repeating it could destroy data. */
  private <T> Mono<T> announced(Mono<T> invalidation) {
    Mono<T> result = emitted(invalidation);
    if (parts.interceptors().isEmpty() || holdsData()) {
      return result;
    }
    return Mono.deferContextual(context -> {
      parts.interceptors().forEach(it -> it.invalidating(name(), result.then(), context));
      return result;
    });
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
    return gets.keepWarm(
            requireNonNull(keys, "keys"), requireNonNull(loader, "loader"), concurrency)
        .takeUntilOther(lifetime.ended())
        .subscribe(null, Loop::dropped);
  }

  @Override
  public Flux<ReindexProgress> reindex() {
    return offTheLoop(reindexer.reindex());
  }

  @Override
  public CacheAdmin<K> admin() {
    return parts.admin();
  }

  @Override
  public CacheStats stats() {
    return parts.counters().snapshot();
  }

  @Override
  public void release() {
    parts.release().accept(this);
  }

  @Override
  public Mono<Void> onRelease() {
    return lifetime.ended();
  }

  private Mono<Void> write(Supplier<Write> preparation) {
    return emitted(writes.one(preparation, outcome -> null));
  }

  private static void requireEntry(Object key, Object value) {
    requireNonNull(key, "key");
    requireNonNull(value, "value");
  }
}
