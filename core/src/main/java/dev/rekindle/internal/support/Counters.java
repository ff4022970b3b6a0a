package dev.rekindle.internal.support;

import dev.rekindle.CacheStats;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The always-on counters behind {@link CacheStats}. Thread-safe. */
public final class Counters {
  public final LongAdder redisHits = new LongAdder();
  public final LongAdder nearHits = new LongAdder();
  public final LongAdder misses = new LongAdder();
  public final LongAdder coalesced = new LongAdder();
  public final LongAdder leaseWaits = new LongAdder();
  public final LongAdder loads = new LongAdder();
  public final LongAdder loadFailures = new LongAdder();
  public final LongAdder loadNanos = new LongAdder();
  public final LongAdder refusedCommits = new LongAdder();
  public final LongAdder refreshes = new LongAdder();
  public final LongAdder staleAnswers = new LongAdder();
  public final LongAdder unreadable = new LongAdder();
  public final LongAdder unstorable = new LongAdder();
  public final LongAdder fallbacks = new LongAdder();
  public final LongAdder puts = new LongAdder();
  public final LongAdder invalidations = new LongAdder();
  public final LongAdder expirations = new LongAdder();
  public final AtomicLong sweepLagMillis = new AtomicLong();

  private final Map<String, Deliveries> byGroup = new ConcurrentHashMap<>();

  /** One consumer group's part of the expirations. */
  public static final class Deliveries {
    public final LongAdder count = new LongAdder();
    public final AtomicLong lagMillis = new AtomicLong();
  }

  public Deliveries deliveriesTo(String group) {
    return byGroup.computeIfAbsent(group, _ -> new Deliveries());
  }

  public CacheStats snapshot() {
    long near = nearHits.sum();
    return new CacheStats(
        redisHits.sum() + near,
        near,
        misses.sum(),
        coalesced.sum(),
        leaseWaits.sum(),
        loads.sum(),
        loadFailures.sum(),
        Duration.ofNanos(loadNanos.sum()),
        refusedCommits.sum(),
        refreshes.sum(),
        staleAnswers.sum(),
        unreadable.sum(),
        unstorable.sum(),
        fallbacks.sum(),
        puts.sum(),
        invalidations.sum(),
        expirations.sum(),
        Duration.ofMillis(sweepLagMillis.get()));
  }
}
