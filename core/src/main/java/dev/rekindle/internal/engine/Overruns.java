package dev.rekindle.internal.engine;

/**
 * Keeps the loop's thread from user code that has lately been slow. After a run that was too long,
 * no loan is made for a hundred times the excess, so such runs take about 1% of the loop's time at
 * most. Thread-safe.
 */
final class Overruns {
  private static final long ALLOWED_NANOS = 500_000;
  private static final long PAUSE_FACTOR = 100;

  /** No loan keeps the loop waiting for longer. */
  static final long LONGEST_NANOS = 2_000_000;

  private volatile long pausedUntil;

  Overruns(long now) {
    pausedUntil = now;
  }

  boolean allowLoanAt(long now) {
    return now - pausedUntil >= 0;
  }

  void ran(long began, long ended) {
    long excess = ended - began - ALLOWED_NANOS;
    if (excess > 0) {
      pausedUntil = ended + PAUSE_FACTOR * Math.min(excess, LONGEST_NANOS);
    }
  }
}
