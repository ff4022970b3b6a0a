package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.util.Collection;
import java.util.function.BiFunction;
import java.util.function.Function;
import reactor.core.scheduler.Scheduler;

/**
 * The options that every kind of cache has. Builders are not thread-safe.
 *
 * @param <K> the key type
 * @param <V> the value type
 * @param <B> the builder's own type
 */
public abstract sealed class CacheOptions<K, V, B> permits CacheBuilder, ExpiringCacheBuilder {
  final CacheSpec<K, V> spec;

  CacheOptions(CacheSpec<K, V> spec) {
    this.spec = spec;
  }

  abstract B self();

  /**
   * Sets how long entries live, up to 100 years. A TTL, an {@link #idleTimeout} or {@link
   * #neverExpire()} is required.
   */
  public B ttl(Duration ttl) {
    long millis = Checks.millis("ttl", ttl);
    spec.ttl = (key, value) -> millis;
    spec.ttlText = ttl.toString();
    return self();
  }

  /** Computes each entry's TTL from its key and value. The function must not block. */
  public B ttl(BiFunction<? super K, ? super V, Duration> ttl) {
    requireNonNull(ttl, "ttl");
    spec.ttl = (key, value) -> Checks.millis("the computed ttl", ttl.apply(key, value));
    spec.ttlText = "computed";
    return self();
  }

  /** Keeps entries until they are removed, unless a write gives them a deadline of their own. */
  public B neverExpire() {
    spec.neverExpire = true;
    return self();
  }

  /**
   * Lets an entry expire once nobody has read or written its value for this long. It never expires
   * sooner, and at most a tenth of the timeout, or a minute, later. Only one read in that slack
   * writes to Redis, and waits for it. A TTL or deadline, the cache's or a write's, is then the
   * absolute limit; without one there is none.
   */
  public B idleTimeout(Duration timeout) {
    spec.idleMillis = Checks.millis("idleTimeout", timeout);
    return self();
  }

  /**
   * Sets the tier table. The default is {@link ExpiryTiers#nativeOnly()}, or {@link
   * ExpiryTiers#indexed()} with reliable expiry.
   */
  public B tiers(ExpiryTiers tiers) {
    spec.tiers = requireNonNull(tiers, "tiers");
    return self();
  }

  /**
   * Marks stored values with a number from 0 (the default) to 65535. A value with another number is
   * treated as undecodable, so that two releases never misread each other's entries.
   */
  public B schemaVersion(int version) {
    spec.schemaVersion = checked("schemaVersion", version);
    return self();
  }

  /**
   * Reads values that were stored under another {@link #schemaVersion}: the codec decodes them, as
   * a class with the fields of that time, and the function converts them. The stored entry does not
   * change. The function must not block; if it throws, the value is undecodable.
   */
  public <O> B upgrade(int version, Codec<O> codec, Function<? super O, ? extends V> conversion) {
    spec.upgrades.put(
        checked("upgrade's version", version),
        new CacheSpec.Upgrade<O, V>(
            requireNonNull(codec, "codec"), requireNonNull(conversion, "conversion")));
    return self();
  }

  private static int checked(String option, int version) {
    Checks.argument(
        version >= 0 && version <= 0xFFFF, option + " must be 0 to 65535, but was " + version);
    return version;
  }

  /**
   * Compresses encoded values of more than this many bytes, with zlib, where that makes them
   * smaller. By default none are. Compressed values are read with or without this option.
   */
  public B compressAbove(int bytes) {
    Checks.argument(bytes >= 0, "compressAbove must not be negative, but was " + bytes);
    spec.compressAbove = bytes;
    return self();
  }

  /**
   * Sets the largest encoded value, before compression: 32 MiB by default, at most 500 MiB. A put
   * of a larger one fails, and a loaded one goes to its caller uncached.
   */
  public B maxValueBytes(int bytes) {
    Checks.argument(
        bytes > 0 && bytes <= 500 << 20, "maxValueBytes must be 1 to 500 MiB, but was " + bytes);
    spec.maxValueBytes = bytes;
    return self();
  }

  /**
   * Derives each entry's tags, for {@link ReactiveCache#invalidateTag}: at most 256, each of at
   * most 1 KiB. An entry keeps the tags that its writer gave it. The function must not block.
   */
  public B tags(BiFunction<? super K, ? super V, ? extends Collection<String>> tags) {
    spec.tags = requireNonNull(tags, "tags");
    return self();
  }

  /**
   * Sets how long a lease outlives a holder that died: 3 s by default. It is renewed during a load.
   */
  public B leaseTime(Duration time) {
    spec.leaseMillis = Checks.millis("leaseTime", time);
    return self();
  }

  /**
   * Sets how long a load may take before it fails with {@link LoadTimeoutException}: 30 s by
   * default.
   */
  public B loadTimeout(Duration timeout) {
    spec.loadTimeoutMillis = Checks.millis("loadTimeout", timeout);
    return self();
  }

  /** As {@link #maxConcurrentLoads(int, Duration)}, with a wait of 5 s. */
  public B maxConcurrentLoads(int loads) {
    return maxConcurrentLoads(loads, Duration.ofSeconds(5));
  }

  /**
   * Bounds the loader calls that this instance runs at a time; by default there is no bound. A load
   * that has waited {@code maxWait} for its turn fails with {@link OverloadedException}. Loads that
   * a loader of this cache starts run under their parent's turn.
   */
  public B maxConcurrentLoads(int loads, Duration maxWait) {
    Checks.positive("maxConcurrentLoads", loads);
    spec.maxLoadWaitMillis = Checks.millis("maxWait", maxWait);
    spec.maxConcurrentLoads = loads;
    return self();
  }

  /**
   * Emits results and events, and calls loaders and handlers, on a scheduler instead of Rekindle's
   * own threads. They may then block, if the scheduler allows it.
   */
  public B emitOn(Scheduler scheduler) {
    spec.scheduler = requireNonNull(scheduler, "scheduler");
    return self();
  }
}
