package dev.rekindle.operators.internal;

import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.EntryAccess;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Finds a cache's {@link EntryAccess}. */
public final class Entries {
  private Entries() {}

  @SuppressWarnings("unchecked") // A cache gives access to its own types.
  public static <K, V> EntryAccess<K, V> of(ReactiveCache<K, V> cache) {
    return cache instanceof EntryAccess<?, ?> own ? (EntryAccess<K, V>) own : new Wrapper<>(cache);
  }

  /** Returns null for a wrapper. */
  @SuppressWarnings("unchecked") // As above.
  static <K, V> @Nullable OrderedWrites<K, V> ordered(ReactiveCache<K, V> cache) {
    return cache instanceof OrderedWrites<?, ?> own ? (OrderedWrites<K, V>) own : null;
  }

  /** An application's wrapper around a cache has only the public methods. */
  private record Wrapper<K, V>(ReactiveCache<K, V> cache) implements EntryAccess<K, V> {
    @Override
    public Mono<Optional<V>> find(K key) {
      return cache.get(key).map(Optional::of);
    }

    @Override
    public Mono<Void> put(K key, @Nullable V value, EntryTerms terms) {
      Checks.state(terms.tags().isEmpty(), "a wrapper around a cache cannot be given tags");
      if (value == null) {
        return cache.invalidate(key);
      }
      return terms.ttl() == null ? cache.put(key, value) : cache.put(key, value, terms.ttl());
    }

    @Override
    public boolean hasTags() {
      return false;
    }
  }
}
