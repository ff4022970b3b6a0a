package dev.rekindle;

import java.time.Duration;

/**
 * What one instance has counted for one cache name since it started.
 *
 * @param hits reads answered from Redis or the near cache, stale and known-absent answers included
 * @param nearHits the hits that the near cache answered
 * @param misses reads that found nothing usable
 * @param coalesced misses that joined a load which another local caller had started
 * @param leaseWaits times that a load on another instance was waited for
 * @param loads loader and revalidator calls that succeeded
 * @param loadFailures loader and revalidator calls that failed or timed out
 * @param totalLoadTime the time spent in those calls
 * @param refusedCommits loads not stored because they were overtaken or lost their lease
 * @param refreshes background refreshes that this instance ran
 * @param staleAnswers values served past their deadline
 * @param unreadable foreign or undecodable data met under the cache's keys
 * @param unstorable loaded values not cached because they could not be kept whole or were too large
 * @param fallbacks reads answered without Redis because it was unavailable or refused the lease
 * @param puts values stored by the put operations
 * @param invalidations keys invalidated or removed
 * @param expirations expiry events delivered
 * @param sweepLag how late the most recent first delivery of an expiry event was
 */
public record CacheStats(
    long hits,
    long nearHits,
    long misses,
    long coalesced,
    long leaseWaits,
    long loads,
    long loadFailures,
    Duration totalLoadTime,
    long refusedCommits,
    long refreshes,
    long staleAnswers,
    long unreadable,
    long unstorable,
    long fallbacks,
    long puts,
    long invalidations,
    long expirations,
    Duration sweepLag) {}
