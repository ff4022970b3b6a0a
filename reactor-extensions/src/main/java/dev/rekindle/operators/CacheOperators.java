package dev.rekindle.operators;

import static java.util.Objects.requireNonNull;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.operators.internal.CacheUpdate;
import dev.rekindle.operators.internal.Reads;
import dev.rekindle.operators.internal.SourceWrites;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Operators for {@code transform}.
 *
 * <pre>{@code
 * repository.findById(id).transform(CacheOperators.cached(products, id));
 * repository.save(product).transform(CacheOperators.writeThrough(products, product.id()));
 * }</pre>
 *
 * <p>Each subscription runs the operation again. Results are emitted where {@link ReactiveCache}
 * emits them.
 *
 * <p><b>Writing operators</b> subscribe to the source at once, update the cache when it has
 * finished, and only then finish themselves; a failed update is their error. A write that is
 * cancelled may still reach the database, so cancelling lets the source run on, for up to 30 s, and
 * the update follows. A source that fails or outlasts that time may have written too, so its key is
 * invalidated, except in an {@link ExpiringCache}, whose entries are not copies.
 *
 * <p><b>In a Spring reactive transaction</b> updates wait for the commit and are dropped on
 * rollback, and cancelling cancels the source at once. Reads are served hits, but what they load is
 * not shared, and is stored only from a read-only transaction. They bypass a cache for which their
 * transaction holds an update.
 */
public final class CacheOperators {
  private static final int DEFAULT_BATCH = 256;
  private static final int LARGEST_BATCH = 100_000;

  private CacheOperators() {}

  /**
   * Makes the source the loader of a key. Subscribing reads the cache, and subscribes to the source
   * only for a miss that nobody else is loading. Cancelling is as for {@link
   * ReactiveCache#get(Object, Function)}.
   */
  public static <K, V> Function<Mono<V>, Mono<V>> cached(ReactiveCache<K, V> cache, K key) {
    requireNonNull(cache, "cache");
    requireNonNull(key, "key");
    return source -> Reads.get(cache, key, source);
  }

  /**
   * As {@link #cached}, for a finite {@code Flux}, which is stored as one list. On a miss nothing
   * is emitted until the source completes, so a failed source leaves no partial result.
   */
  public static <K, T> Function<Flux<T>, Flux<T>> cachedList(
      ReactiveCache<K, List<T>> cache, K key) {
    Function<Mono<List<T>>, Mono<List<T>>> cached = cached(cache, key);
    return source -> cached.apply(source.collectList()).flatMapIterable(list -> list);
  }

  /**
   * Stores the value that a write emits, and invalidates the key if it emits none or the value
   * cannot be stored. It also invalidates the key if another write of it overlapped this one,
   * because either value could be the newer. An expiring cache keeps the other value instead, and
   * the result is an error.
   */
  public static <K, V> Function<Mono<V>, Mono<V>> writeThrough(ReactiveCache<K, V> cache, K key) {
    CacheUpdate invalidation = CacheUpdate.of(cache, cache.invalidate(key));
    return source ->
        Mono.defer(() -> {
          long began = System.nanoTime();
          return SourceWrites.mono(
              source,
              value ->
                  value
                      .map(it -> CacheUpdate.writeThrough(cache, key, it, EntryTerms.NONE, began))
                      .orElse(invalidation)
                      .submit(),
              invalidation.submitInDoubt());
        });
  }

  /** Invalidates a key after a write, which may be a {@code Mono} or a {@code Flux}. */
  public static <K, T> Function<Publisher<T>, Publisher<T>> invalidating(
      ReactiveCache<K, ?> cache, K key) {
    return invalidatingWith(cache, cache.invalidate(key));
  }

  /**
   * As {@link #invalidating}, with any invalidation of the cache, such as {@code
   * cache.invalidateTag(tag)} or {@code cache.clear()}.
   */
  public static <T> Function<Publisher<T>, Publisher<T>> invalidatingWith(
      ReactiveCache<?, ?> cache, Mono<?> invalidation) {
    CacheUpdate update = CacheUpdate.of(requireNonNull(cache, "cache"), invalidation.then());
    return source ->
        source instanceof Mono<T> mono
            ? SourceWrites.mono(mono, value -> update.submit(), update.submitInDoubt())
            : SourceWrites.flux(Flux.from(source), update.submit(), update.submitInDoubt());
  }

  /** As {@link #enrich(ReactiveCache, Function, Function, BiFunction, int)}, 256 at a time. */
  public static <T, K, V, R> Function<Flux<T>, Flux<R>> enrich(
      ReactiveCache<K, V> cache,
      Function<? super T, ? extends K> keyOf,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader,
      BiFunction<? super T, Optional<V>, ? extends R> combiner) {
    return enrich(cache, keyOf, loader, combiner, DEFAULT_BATCH);
  }

  /**
   * Combines each element with the cached value of its key, in order. Elements that are waiting
   * together are looked up with one {@link ReactiveCache#getAll}, up to three batches at a time;
   * there is no timer, so a lone element waits for nothing. Subscribing requests up to four batches
   * from the source, and more as results are consumed. A source's error follows the elements before
   * it. Cancelling cancels the source and the lookups.
   *
   * @param combiner receives an empty {@code Optional} for a key without a value
   * @param maxBatch the most elements in one lookup, from 1 to 100,000
   */
  public static <T, K, V, R> Function<Flux<T>, Flux<R>> enrich(
      ReactiveCache<K, V> cache,
      Function<? super T, ? extends K> keyOf,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader,
      BiFunction<? super T, Optional<V>, ? extends R> combiner,
      int maxBatch) {
    requireNonNull(cache, "cache");
    requireNonNull(keyOf, "keyOf");
    requireNonNull(loader, "loader");
    requireNonNull(combiner, "combiner");
    if (maxBatch < 1 || maxBatch > LARGEST_BATCH) {
      throw new IllegalArgumentException("maxBatch must be 1 to 100000, but was " + maxBatch);
    }
    Function<List<Keyed<T, K>>, Flux<R>> lookUp =
        batch -> {
          List<K> keys = new ArrayList<>(batch.size());
          batch.forEach(keyed -> keys.add(keyed.key()));
          return Reads.getAll(cache, keys, loader)
              .flatMapMany(values ->
                  Flux.fromIterable(batch)
                      .map(keyed ->
                          combiner.apply(
                              keyed.element(), Optional.ofNullable(values.get(keyed.key())))));
        };
    return source ->
        Batches.map(
            source.map(element -> new Keyed<T, K>(element, keyOf.apply(element))),
            maxBatch,
            lookUp);
  }

  private record Keyed<T, K>(T element, K key) {
    Keyed {
      requireNonNull(key, "keyOf returned null");
    }
  }
}
