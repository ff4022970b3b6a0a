package dev.rekindle.internal.support;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A cache that stores a value from its source only if nothing newer can have passed it on the way.
 * Each method takes what {@code System.nanoTime()} showed before the source was first touched.
 */
public interface OrderedWrites<K, V> {
  /**
   * Stores what was written to the source. If the key, one of its tags or the whole cache may have
   * changed since then, it invalidates the key instead. An expiring cache stores, unless another
   * value has been stored since: it then keeps that, and fails. It also fails as a {@code put}
   * does.
   */
  Mono<Void> writeThrough(K key, V value, EntryTerms terms, long beganNanos);

  /**
   * Stores what a transaction has read, if the key has no live value and is known not to have
   * changed since the transaction began. Otherwise, and in an outage, it does nothing. An expiring
   * cache never stores. Null stands for "no value".
   */
  Mono<Void> fill(K key, @Nullable V value, EntryTerms terms, long beganNanos);

  /** Returns whether it is an expiring cache, or another instance has made it one. */
  boolean holdsData();
}
