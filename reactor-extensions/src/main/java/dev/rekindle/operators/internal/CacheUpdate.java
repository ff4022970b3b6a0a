package dev.rekindle.operators.internal;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * What a cache needs after a write to its source.
 *
 * @param certain runs if the write is known to have happened
 * @param inDoubt runs if it may have happened
 * @param storedKey the key whose entry {@code certain} replaces with a value, if any
 */
public record CacheUpdate(
    String cacheName, Mono<Void> certain, Mono<Void> inDoubt, @Nullable Object storedKey) {

  public CacheUpdate(String cacheName, Mono<Void> certain, Mono<Void> inDoubt) {
    this(cacheName, certain, inDoubt, null);
  }

  /** Returns this update with other steps. */
  public CacheUpdate with(Mono<Void> newCertain, Mono<Void> newInDoubt) {
    return new CacheUpdate(cacheName, newCertain, newInDoubt, storedKey);
  }

  /** An invalidation. Dropping a copy needlessly is harmless; dropping data is not. */
  public static CacheUpdate of(ReactiveCache<?, ?> cache, Mono<Void> invalidation) {
    return new CacheUpdate(
        cache.name(),
        invalidation,
        Mono.defer(() -> holdsData(cache) ? Mono.empty() : invalidation));
  }

  private static boolean holdsData(ReactiveCache<?, ?> cache) {
    OrderedWrites<?, ?> ordered = Entries.ordered(cache);
    return ordered == null ? cache instanceof ExpiringCache : ordered.holdsData();
  }

  /** A put that takes the older copy away if it fails. */
  public static <K, V> CacheUpdate put(ReactiveCache<K, V> cache, K key, @Nullable V value) {
    return storing(cache, key, Entries.of(cache).put(key, value, EntryTerms.NONE));
  }

  /** As {@link #put}, but it invalidates if the key has changed since the source's write began. */
  public static <K, V> CacheUpdate writeThrough(
      ReactiveCache<K, V> cache, K key, V value, EntryTerms terms, long beganNanos) {
    OrderedWrites<K, V> ordered = Entries.ordered(cache);
    return storing(
        cache,
        key,
        ordered == null
            ? Entries.of(cache).put(key, value, terms)
            : ordered.writeThrough(key, value, terms, beganNanos));
  }

  private static <K> CacheUpdate storing(ReactiveCache<K, ?> cache, K key, Mono<Void> write) {
    Mono<Void> drop = of(cache, cache.invalidate(key)).inDoubt;
    Mono<Void> put = write.onErrorResume(error -> drop.onErrorComplete().then(Mono.error(error)));
    return new CacheUpdate(cache.name(), put, drop, key);
  }

  /** Hands this update's failure to a handler, which may swallow it. */
  public CacheUpdate onError(Function<RuntimeException, Mono<Void>> handler) {
    return with(certain.onErrorResume(RuntimeException.class, handler), inDoubt);
  }

  /** Runs the update now, or after the commit of the subscriber's transaction. */
  public Mono<Void> submit() {
    return Mono.deferContextual(
        context -> Transactions.postpone(context, this) ? Mono.empty() : certain);
  }

  /** As {@link #submit()}, for a write whose outcome is unknown. Never fails. */
  public Mono<Void> submitInDoubt() {
    return doubted().submit();
  }

  CacheUpdate doubted() {
    return new CacheUpdate(cacheName, inDoubt.onErrorComplete(), inDoubt);
  }
}
