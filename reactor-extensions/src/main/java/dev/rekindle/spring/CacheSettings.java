package dev.rekindle.spring;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * The properties of one cache, or the defaults of all. Each stands for the builder call of its
 * name.
 *
 * @param ttl How long entries live. For annotated methods, by default
 *     spring.cache.redis.time-to-live, or else 10m.
 * @param neverExpire Whether to keep entries until they are removed, instead of a TTL.
 * @param idleTimeout How long an entry lives without being read or written; 0 for no such bound. A
 *     TTL is then the absolute limit, and has no default.
 * @param jitter Random spread of each TTL, either way; 0 for exact TTLs. By default TTLs are
 *     shortened by up to 10%.
 * @param refreshAhead Last fraction of the TTL, such as 0.33, in which a read starts a background
 *     refresh; 0 for none.
 * @param revalidateEvery Age at which a read refreshes a value in the background; 0 for never.
 * @param staleWhileRevalidate How long past its deadline a value is served while it is refreshed; 0
 *     for not at all.
 * @param staleIfError How long past its deadline a value is served when its load fails; 0 for not
 *     at all.
 * @param softTimeout How long a load may take before a stale value is served; 0 for no limit.
 * @param softTimeoutMaxAge How long past its deadline a value is served after the soft timeout.
 * @param cacheAbsent How long an empty result is remembered; 0 for not at all. For annotated
 *     methods, by default as long as a value.
 * @param nearCache Number of values kept in the JVM; 0 for none.
 * @param nearCacheInOutage How long after the last contact with Redis the near cache still serves
 *     during an outage; 0 for not at all.
 * @param failClosed Whether reads fail during an outage, instead of loading.
 * @param tiers How expiry is handled, by TTL. By default native-only.
 * @param schemaVersion Number from 0 to 65535 that marks stored values, so that two releases never
 *     misread each other's.
 * @param maxValueSize Largest encoded value. By default 32MB.
 * @param compressAbove Size above which encoded values are compressed. By default none are.
 * @param leaseTime How long a lease outlives a holder that died. By default 3s.
 * @param loadTimeout How long a load may take. By default 30s.
 * @param maxConcurrentLoads Number of loads that this instance runs at a time; 0 for no bound.
 * @param maxLoadWait How long a load waits for its turn under max-concurrent-loads. By default 5s.
 * @param visibilityTimeout How long one consumer holds an expiry event, in a cache with reliable
 *     expiry. By default 30s.
 */
public record CacheSettings(
    @Nullable Duration ttl,
    @Nullable Boolean neverExpire,
    @Nullable Duration idleTimeout,
    @Nullable Duration jitter,
    @Nullable Double refreshAhead,
    @Nullable Duration revalidateEvery,
    @Nullable Duration staleWhileRevalidate,
    @Nullable Duration staleIfError,
    @Nullable Duration softTimeout,
    @Nullable Duration softTimeoutMaxAge,
    @Nullable Duration cacheAbsent,
    @Nullable Long nearCache,
    @Nullable Duration nearCacheInOutage,
    @Nullable Boolean failClosed,
    @Nullable Tiers tiers,
    @Nullable Integer schemaVersion,
    @Nullable DataSize maxValueSize,
    @Nullable DataSize compressAbove,
    @Nullable Duration leaseTime,
    @Nullable Duration loadTimeout,
    @Nullable Integer maxConcurrentLoads,
    @Nullable Duration maxLoadWait,
    @Nullable Duration visibilityTimeout) {

  /** The standard tables of {@link dev.rekindle.ExpiryTiers}. */
  public enum Tiers {
    /** Redis's own TTLs throughout. */
    NATIVE_ONLY,
    /** Native up to 1 min, rounded up to 10 min and to 1 h, and indexed above that. */
    GRADED,
    /** Every tier indexed. */
    INDEXED
  }
}
