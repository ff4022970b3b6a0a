package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.cache.Caches;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.policy.Jitter;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.ToIntBiFunction;
import reactor.core.publisher.Mono;

/**
 * Builds a {@link ReactiveCache}. Get one from {@link Rekindle#cache}.
 *
 * @param <K> the key type
 * @param <V> the value type
 */
public final class CacheBuilder<K, V> extends CacheOptions<K, V, CacheBuilder<K, V>> {
  private final Caches caches;

  CacheBuilder(Caches caches, CacheSpec<K, V> spec) {
    super(spec);
    this.caches = caches;
  }

  @Override
  CacheBuilder<K, V> self() {
    return this;
  }

  private CacheBuilder<K, V> forCopies(String option) {
    spec.copyOptions.add(option);
    return this;
  }

  /**
   * Moves each TTL by a random amount of up to {@code spread} either way, but never by more than
   * half of it. By default TTLs are only shortened, by up to 10%.
   */
  public CacheBuilder<K, V> jitter(Duration spread) {
    spec.jitter = Jitter.around(Checks.millis("jitter", spread));
    spec.jitterText = spread.toString();
    return forCopies("jitter");
  }

  /** Uses TTLs exactly as they are given. */
  public CacheBuilder<K, V> noJitter() {
    spec.jitter = Jitter.NONE;
    spec.jitterText = "none";
    spec.copyOptions.remove("jitter");
    return this;
  }

  /** As {@link #refreshAhead(double)}, in the last third of the TTL. */
  public CacheBuilder<K, V> refreshAhead() {
    return refreshAhead(Freshness.LAST_THIRD);
  }

  /**
   * Makes a read with a loader, in the last {@code fraction} of an entry's TTL, start one
   * background refresh across all instances. The read returns at once. A failed refresh keeps the
   * value, and the next one waits 250 ms, doubling up to 30 s.
   */
  public CacheBuilder<K, V> refreshAhead(double fraction) {
    Checks.argument(
        fraction > 0 && fraction < 1, "refreshAhead must be between 0 and 1, but was " + fraction);
    spec.refreshFraction = fraction;
    return forCopies("refreshAhead");
  }

  /**
   * Refreshes a value in the background when it is read, or kept warm, this long after it was
   * stored. With {@link #neverExpire()} this repairs a missed update.
   */
  public CacheBuilder<K, V> revalidateEvery(Duration period) {
    spec.revalidateMillis = Checks.millis("revalidateEvery", period);
    return forCopies("revalidateEvery");
  }

  /**
   * Makes background refreshes ask this function about the current value instead of calling the
   * loader.
   */
  public CacheBuilder<K, V> revalidator(
      BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>> revalidator) {
    spec.revalidator = requireNonNull(revalidator, "revalidator");
    return forCopies("revalidator");
  }

  /** Serves a value up to {@code maxAge} past its deadline, at once, while one refresh runs. */
  public CacheBuilder<K, V> staleWhileRevalidate(Duration maxAge) {
    spec.staleWhileRevalidateMillis = Checks.millis("staleWhileRevalidate", maxAge);
    return forCopies("staleWhileRevalidate");
  }

  /** Serves a value up to {@code maxAge} past its deadline when its load fails. */
  public CacheBuilder<K, V> staleIfError(Duration maxAge) {
    spec.staleIfErrorMillis = Checks.millis("staleIfError", maxAge);
    return forCopies("staleIfError");
  }

  /**
   * Serves a value up to {@code maxAge} past its deadline once its load has taken {@code timeout}.
   * The load goes on, and its result is stored.
   */
  public CacheBuilder<K, V> softTimeout(Duration timeout, Duration maxAge) {
    spec.softTimeoutMillis = Checks.millis("softTimeout", timeout);
    spec.staleIfSlowMillis = Checks.millis("softTimeout's maxAge", maxAge);
    return forCopies("softTimeout");
  }

  /**
   * Remembers for {@code ttl} that a loader completed empty. By default that is not remembered.
   * Such an entry has no value, and so no {@link #tags}: write or invalidate its key to end it
   * early.
   */
  public CacheBuilder<K, V> cacheAbsent(Duration ttl) {
    spec.absentMillis = Checks.millis("cacheAbsent", ttl);
    return forCopies("cacheAbsent");
  }

  /**
   * Keeps up to this many values in the JVM, invalidated by Redis's pushes. Callers share an object
   * only if it is deeply immutable. On a server without {@code CLIENT TRACKING}, reads fail with
   * {@link RedisSetupException}.
   */
  public CacheBuilder<K, V> nearCache(long maxEntries) {
    return nearCache(maxEntries, (key, value) -> 1);
  }

  /** As {@link #nearCache(long)}, bounded by the sum of the entries' weights. */
  public CacheBuilder<K, V> nearCache(
      long maxWeight, ToIntBiFunction<? super K, ? super V> weigher) {
    Checks.positive("nearCache", maxWeight);
    spec.nearWeigher = requireNonNull(weigher, "weigher");
    spec.nearMaxWeight = maxWeight;
    return forCopies("nearCache");
  }

  /**
   * While Redis cannot be reached, serves the {@link #nearCache}'s values for up to this long after
   * the last contact, but not past their deadlines. Other instances' writes in that time are
   * missed; this instance's own still count, even if they fail. By default near hits stop within 2
   * s.
   */
  public CacheBuilder<K, V> nearCacheInOutage(Duration maxAge) {
    spec.nearOutageMillis = Checks.millis("nearCacheInOutage", maxAge);
    return forCopies("nearCacheInOutage");
  }

  /**
   * Makes reads fail with {@link RedisUnavailableException} during an outage, instead of loading.
   */
  public CacheBuilder<K, V> failClosed() {
    spec.failClosed = true;
    return this;
  }

  /** Turns this into the builder of a cache that reports every expiry. */
  public ExpiringCacheBuilder<K, V> reliableExpiry() {
    return new ExpiringCacheBuilder<>(caches, spec);
  }

  /**
   * Builds the cache, without waiting for Redis. Keep it: it lives until it is {@linkplain
   * ReactiveCache#release() released} or its {@link Rekindle} is closed.
   *
   * @throws IllegalStateException if the TTL is missing or options contradict each other
   * @throws IllegalArgumentException if the key type has no stable encoding, or the value type
   *     shows that its values cannot be kept whole
   */
  public ReactiveCache<K, V> build() {
    return caches.ordinary(spec);
  }
}
