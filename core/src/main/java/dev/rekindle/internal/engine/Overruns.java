package dev.rekindle.internal.engine;

/**
 * Keeps the loop's thread from user code that has lately been slow. A run that is too long must be
 * paid for with a hundred times its excess without loans, so such runs take about 1% of the loop's
 * time at most. One can be paid for in advance, as a garbage collection makes any run long.
 * Thread-safe.
 */
final class Overruns {
  /** No loan keeps the loop waiting for longer. */
  static final long LONGEST_NANOS = 2_000_000;

  private static final long PRICE = 100;
  private static final long HIGHEST_PRICE_NANOS = PRICE * LONGEST_NANOS;

  private volatile long paidAt;

  Overruns(long now) {
    paidAt = now - HIGHEST_PRICE_NANOS;
  }

  boolean allowLoanAt(long now) {
    return now - paidAt >= 0;
  }

  /** Takes in a run, with the time by which it should have ended. */
  void ran(long due, long ended) {
    long excess = ended - due;
    if (excess > 0) {
      long owed = Math.max(paidAt - ended, -HIGHEST_PRICE_NANOS);
      paidAt =
          ended + Math.min(owed + PRICE * Math.min(excess, LONGEST_NANOS), HIGHEST_PRICE_NANOS);
    }
  }
}
