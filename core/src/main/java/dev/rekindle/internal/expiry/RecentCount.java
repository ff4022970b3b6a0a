package dev.rekindle.internal.expiry;

/** Counts what has happened in the last 64 to 128 ms. For one thread only. */
final class RecentCount {
  private static final long PERIOD_MILLIS = 64;

  private long period;
  private int current;
  private int previous;

  void increment(long nowMillis) {
    moveTo(nowMillis);
    current++;
  }

  int get(long nowMillis) {
    moveTo(nowMillis);
    return previous + current;
  }

  private void moveTo(long nowMillis) {
    long now = Math.floorDiv(nowMillis, PERIOD_MILLIS);
    if (now != period) {
      previous = now == period + 1 ? current : 0;
      current = 0;
      period = now;
    }
  }
}
