package dev.rekindle.internal.transport;

/**
 * Bounds on a server's clock, from its {@code TIME} replies and {@code nanoTime}. A slow reply
 * gives loose bounds, so earlier ones are kept, widened for drift, unless the new sample
 * contradicts them. Samples arrive on the loop; the upper bound may be read from any thread.
 */
final class RedisClock {
  /** Covers the drift of the two clocks between heartbeats. */
  private static final long DRIFT_NANOS = 100_000;

  private boolean sampled;
  private long earliestOffset;
  private volatile long latestOffset;
  private long quickestNanos = Long.MAX_VALUE;

  /**
   * Takes in that the server's clock showed {@code redisNanos} at some moment between two local
   * ones.
   */
  void sample(long sentNanos, long redisNanos, long receivedNanos) {
    long earliest = redisNanos - receivedNanos;
    long latest = redisNanos - sentNanos;
    if (sampled && earliest <= latestOffset && latest >= earliestOffset) {
      earliest = Math.max(earliest, earliestOffset);
      latest = Math.min(latest, latestOffset);
    }
    sampled = true;
    quickestNanos = Math.min(quickestNanos, receivedNanos - sentNanos);
    earliestOffset = earliest - DRIFT_NANOS;
    latestOffset = latest + DRIFT_NANOS;
  }

  /** Returns the time of the quickest sample, which is that of the link without a queue. */
  long roundTripMillis() {
    return quickestNanos / 1_000_000;
  }

  long latestMillis(long nanos) {
    return (nanos + latestOffset) / 1_000_000;
  }

  long earliestMillis(long nanos) {
    return (nanos + earliestOffset) / 1_000_000;
  }

  /** Takes in that the server's clock has shown {@code redisNanos} by a local moment. */
  void passed(long redisNanos, long receivedNanos) {
    earliestOffset = Math.max(earliestOffset, redisNanos - receivedNanos);
  }

  long earliestNanosAt(long redisNanos) {
    return redisNanos - latestOffset;
  }

  long earliestMicros(long nanos) {
    return (nanos + earliestOffset) / 1_000;
  }
}
