package dev.rekindle.internal.support;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** What Spring's cache contract needs of a cache beyond its public methods. */
public interface EntryAccess<K, V> {
  /**
   * Reads without loading. Emits an empty {@code Optional} if the key is known to have no value.
   */
  Mono<Optional<V>> find(K key);

  /** Takes null for "no value", which only invalidates if the cache does not remember that. */
  Mono<Void> put(K key, @Nullable V value, EntryTerms terms);

  boolean hasTags();
}
