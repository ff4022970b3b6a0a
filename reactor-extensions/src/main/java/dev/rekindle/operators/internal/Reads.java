package dev.rekindle.operators.internal;

import dev.rekindle.ReactiveCache;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Reads that keep a transaction's loads to itself, and let it see its own writes. */
public final class Reads {
  private Reads() {}

  public static <K, V> Mono<V> get(ReactiveCache<K, V> cache, K key, Mono<V> source) {
    return Mono.deferContextual(context -> get(cache, key, _ -> source, context));
  }

  public static <K, V> Mono<V> get(
      ReactiveCache<K, V> cache, K key, Function<K, Mono<V>> loader, ContextView context) {
    return Transactions.isActive(context)
        ? peek(cache, key, context).switchIfEmpty(Mono.defer(() -> loader.apply(key)))
        : cache.get(key, loader);
  }

  /** Reads without loading. */
  public static <K, V> Mono<V> peek(ReactiveCache<K, V> cache, K key, ContextView context) {
    return Transactions.holdsUpdate(context, cache.name()) ? Mono.empty() : cache.get(key);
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
      return Flux.fromIterable(keys)
          .flatMap(key -> peek(cache, key, context).map(value -> Map.entry(key, value)))
          .doOnNext(hit -> found.put(hit.getKey(), hit.getValue()))
          .then(
              Mono.<Map<K, V>>defer(() -> {
                Set<K> missing = new LinkedHashSet<>(keys);
                missing.removeAll(found.keySet());
                return missing.isEmpty() ? Mono.empty() : loader.apply(missing);
              }))
          .doOnNext(loaded -> loaded.forEach(found::putIfAbsent))
          .thenReturn(found);
    });
  }
}
