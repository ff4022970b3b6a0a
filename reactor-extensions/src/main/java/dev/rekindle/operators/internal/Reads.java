package dev.rekindle.operators.internal;

import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Reads that keep a transaction's loads to itself until they are safe, and let it see its own
 * writes.
 */
public final class Reads {
  private Reads() {}

  public static <K, V> Mono<V> get(ReactiveCache<K, V> cache, K key, Mono<V> source) {
    return Mono.deferContextual(context -> get(cache, key, _ -> source, context));
  }

  public static <K, V> Mono<V> get(
      ReactiveCache<K, V> cache, K key, Function<K, Mono<V>> loader, ContextView context) {
    return Transactions.isActive(context)
        ? peek(cache, key, context)
            .switchIfEmpty(
                Mono.defer(() -> loader.apply(key).singleOptional())
                    .delayUntil(value -> fill(cache, key, value.orElse(null), loader, context)))
            .flatMap(Mono::justOrEmpty)
        : cache.get(key, loader);
  }

  /** Offers the cache what a read-only transaction has loaded. Never fails. */
  private static <K, V> Mono<Void> fill(
      ReactiveCache<K, V> cache, K key, @Nullable V value, Object loader, ContextView context) {
    Long since = Transactions.fillsSince(context);
    OrderedWrites<K, V> ordered = Entries.ordered(cache);
    if (since == null || ordered == null) {
      return Mono.empty();
    }
    EntryTerms terms = loader instanceof EntryTerms.Loader own ? own.termsOf(key) : EntryTerms.NONE;
    return Mono.defer(() -> ordered.fill(key, value, terms, since)).onErrorComplete();
  }

  /** Reads without loading. Emits an empty {@code Optional} for a key known to have no value. */
  public static <K, V> Mono<Optional<V>> peek(
      ReactiveCache<K, V> cache, K key, ContextView context) {
    return Transactions.holdsUpdate(context, cache.name())
        ? Mono.empty()
        : Entries.of(cache).find(key);
  }

  public static <K, V> Mono<Map<K, V>> getAll(
      ReactiveCache<K, V> cache,
      Collection<K> keys,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return Mono.deferContextual(context ->
        Transactions.isActive(context)
            ? getAllUnshared(cache, keys, loader)
            : cache.getAll(keys, loader));
  }

  /** Takes the hits, and loads the rest for this subscriber alone. Emits a map that can change. */
  public static <K, V> Mono<Map<K, V>> getAllUnshared(
      ReactiveCache<K, V> cache,
      Collection<K> keys,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return Mono.deferContextual(context -> {
      Map<K, V> found = new HashMap<>();
      Set<K> missing = new LinkedHashSet<>(keys);
      return Flux.fromIterable(keys)
          .flatMap(key -> peek(cache, key, context).map(value -> Map.entry(key, value)))
          .doOnNext(hit -> {
            missing.remove(hit.getKey());
            hit.getValue().ifPresent(value -> found.put(hit.getKey(), value));
          })
          .then(
              Mono.<Map<K, V>>defer(() -> missing.isEmpty() ? Mono.empty() : loader.apply(missing)))
          .doOnNext(loaded -> loaded.forEach(found::putIfAbsent))
          .thenMany(Flux.fromIterable(missing))
          .flatMap(key -> fill(cache, key, found.get(key), loader, context))
          .then(Mono.just(found));
    });
  }
}
