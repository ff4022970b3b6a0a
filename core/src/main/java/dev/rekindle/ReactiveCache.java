package dev.rekindle;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A named cache in Redis, shared by every instance that uses the same name.
 *
 * <p>Every publisher here is cold: nothing happens until it is subscribed to, and each subscription
 * runs the operation again. A null argument throws at the call; any other bad argument is an error
 * signal, with nothing written. Results are emitted on a thread that must not be blocked. That is a
 * <em>user thread</em>, one of those on which Rekindle runs an application's code, except that a
 * {@code get} or {@code getAll} usually returns to the reactive event loop that it was subscribed
 * to on, if any. Near hits are emitted on the subscriber's thread. {@link CacheOptions#emitOn}
 * moves them all.
 *
 * <p>Cancelling a single write does not stop it. A write that fails may or may not have been
 * applied. Callers share a value object only if it is deeply immutable.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public interface ReactiveCache<K, V> {

  /** Returns the name that prefixes this cache's keys in Redis. */
  String name();

  /**
   * Reads the live value, or completes empty. Never loads, waits for a load or serves a stale copy.
   * While Redis is unavailable the result is empty, unless the cache fails closed. Cancelling drops
   * the result.
   */
  Mono<V> get(K key);

  /**
   * Reads the value, and on a miss loads and stores it. Concurrent misses on all instances share
   * one load. The loader is subscribed to on a user thread with its first caller's {@code Context};
   * its error reaches its callers unchanged and is not cached. Cancelling leaves the load to its
   * other callers; when the last one cancels, the loader is cancelled and the lease freed.
   */
  Mono<V> get(K key, Function<? super K, ? extends Mono<? extends V>> loader);

  /**
   * Reads many keys, with one loader call for those that this call leased. Keys that others are
   * loading are waited for, and passed to a further loader call only if a load on another instance
   * fails. The map is in the order of {@code keys} and omits those without a value. Cancelling is
   * as for {@link #get(Object, Function)} on each key.
   */
  Mono<Map<K, V>> getAll(
      Collection<? extends K> keys, Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader);

  /** Stores a value with the cache's TTL, and voids any load of the key in flight. */
  Mono<Void> put(K key, V value);

  /** Stores a value with its own TTL, to which the cache's rounding and jitter apply. */
  Mono<Void> put(K key, V value, Duration ttl);

  /**
   * Stores a value until an exact instant on Redis's clock. If that has passed, the entry expires
   * at once.
   */
  Mono<Void> put(K key, V value, Instant deadline);

  /**
   * Stores each entry as {@link #put(Object, Object)} does: all checked first, but not atomically.
   */
  Mono<Void> putAll(Map<? extends K, ? extends V> entries);

  /** Stores a value unless the key has a live one, and emits whether it did. */
  Mono<Boolean> putIfAbsent(K key, V value);

  /**
   * Atomically replaces a live value with what a function makes of it, keeps its deadline, and
   * emits the new value. Without a live value it completes empty and stores nothing, so an entry
   * that has expired never comes back.
   *
   * <p>The function runs where a loader would, with its own copy of the value. It must not block or
   * return null, and should have no side effects: it is called again whenever another writer came
   * first. After 200 such attempts the update fails with {@link OverloadedException}. If the
   * function throws, nothing changes. Cancelling does not stop the update.
   */
  Mono<V> update(K key, UnaryOperator<V> function);

  /** As {@link #update(Object, UnaryOperator)}, and moves the deadline as {@link #expire} does. */
  Mono<V> update(K key, UnaryOperator<V> function, Duration ttl);

  /** Replaces a live value, keeps its deadline, and emits whether there was one. */
  default Mono<Boolean> replace(K key, V value) {
    requireNonNull(value, "value");
    return update(key, _ -> value).hasElement();
  }

  /** As {@link #replace(Object, Object)}, and moves the deadline as {@link #expire} does. */
  default Mono<Boolean> replace(K key, V value, Duration ttl) {
    requireNonNull(value, "value");
    return update(key, _ -> value, ttl).hasElement();
  }

  /**
   * Replaces a live value that equals {@code expected}, keeps its deadline, and emits whether it
   * did. Arrays are compared by their elements.
   */
  Mono<Boolean> compareAndSet(K key, V expected, V value);

  /**
   * As {@link #compareAndSet(Object, Object, Object)}, and moves the deadline as {@link #expire}
   * does.
   */
  Mono<Boolean> compareAndSet(K key, V expected, V value, Duration ttl);

  /**
   * Moves a live entry's deadline to exactly {@code ttl} from now, and emits whether there was one.
   * With an {@link CacheOptions#idleTimeout}, this moves the absolute limit and restarts the
   * timeout.
   */
  Mono<Boolean> expire(K key, Duration ttl);

  /**
   * As {@link #expire}, to an instant on Redis's clock. If that has passed, the entry expires at
   * once.
   */
  Mono<Boolean> expireAt(K key, Instant deadline);

  /**
   * Emits the time that a live entry has left, or completes empty. An entry that never expires has
   * {@code ChronoUnit.FOREVER.getDuration()}. Cancelling drops the result.
   */
  Mono<Duration> remainingTtl(K key);

  /** Deletes an entry, and emits the live value that it took, if any. */
  Mono<V> remove(K key);

  /** Deletes an entry, stale copy included, and voids any load of the key in flight. */
  Mono<Void> invalidate(K key);

  /** Invalidates each key, but not atomically. */
  Mono<Void> invalidateAll(Collection<? extends K> keys);

  /**
   * Invalidates every entry that carries a tag, and voids the loads in flight whose values would
   * carry it. Later callers do not share a load in flight that finds no value either. Needs {@link
   * CacheOptions#tags}. Cancelling does not stop it.
   */
  Mono<Void> invalidateTag(String tag);

  /**
   * Invalidates every entry at once, and frees their memory in the background. Cancelling does not
   * stop it.
   */
  Mono<Void> clear();

  /** As {@link #keepWarm(Collection, Function, int)}, with four loads at a time. */
  default Disposable keepWarm(
      Collection<? extends K> keys, Function<? super K, ? extends Mono<? extends V>> loader) {
    return keepWarm(keys, loader, 4);
  }

  /**
   * Starts loading the keys now, and refreshes each before it expires until disposed of, whether or
   * not it is read. Instances that keep the same key warm share each refresh.
   *
   * @param concurrency the most keys that this call refreshes at a time
   * @throws IllegalStateException on an {@link ExpiringCache}, whose entries are meant to expire
   */
  Disposable keepWarm(
      Collection<? extends K> keys,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency);

  /**
   * Files entries that are missing from their expiry tier, and drops index records without an
   * entry. Scans as fast as progress is requested, and emits the running totals after each page.
   * Cancelling stops the scan; it is safe to run again.
   */
  Flux<ReindexProgress> reindex();

  /** Returns the calls that explain this cache's entries and settings. */
  CacheAdmin<K> admin();

  /** Returns this instance's counters for the cache, without asking Redis. */
  CacheStats stats();

  /**
   * Frees what this object holds in the JVM, and leaves its entries in Redis. Its streams complete,
   * its handlers and {@link #keepWarm} stop, and its leases and claims are let go. Calls that wait
   * for a load, and later calls, fail with {@link IllegalStateException}; writes under way finish.
   * The name can be built again. Returns at once, and is safe to repeat.
   */
  void release();

  /**
   * Completes when this cache is released or its {@link Rekindle} is closed, on the thread that
   * does so. Subscribing starts nothing.
   */
  Mono<Void> onRelease();
}
