package dev.rekindle.internal.transport;

/**
 * Estimates how long a command may need to reach Redis over one connection, from how long earlier
 * ones took. Too short an estimate costs a second attempt. Too long a one delays the failure of a
 * write whose connection is lost. Neither can give a wrong result.
 */
final class Pace {
  private static final long MAX_BASE_MILLIS = 1_000;
  private static final double BEST_BYTES_PER_MILLI = 8 << 10;

  /** The round trip of fewer bytes says nothing about the rate. */
  private static final long TELLING_BYTES = 64 << 10;

  /**
   * A command on its way.
   *
   * @param backlog the bytes of all commands that were unanswered, this one included
   * @param since when the first of those could start to flow
   */
  record Sent(long bytes, long backlog, long since) {}

  private final long baseMillis;
  private double bytesPerMilli = BEST_BYTES_PER_MILLI;
  private long lastRoundTripMillis;
  private long backlog;
  private long oldestSince;

  Pace(long commandTimeoutMillis) {
    baseMillis = Math.min(commandTimeoutMillis, MAX_BASE_MILLIS);
  }

  /** Returns the time to allow a command of this size, behind those that are unanswered. */
  long allowanceMillis(long bytes) {
    return Math.max(
        baseMillis + (long) ((backlog + bytes) / bytesPerMilli), 2 * lastRoundTripMillis);
  }

  Sent sent(long bytes, boolean wasIdle, long now) {
    if (wasIdle) {
      oldestSince = now;
    }
    backlog += bytes;
    return new Sent(bytes, backlog, oldestSince);
  }

  void answered(Sent command, long now) {
    backlog -= command.bytes;
    oldestSince = now;
    lastRoundTripMillis = now - command.since;
    if (command.backlog >= TELLING_BYTES) {
      double half = command.backlog / (2.0 * lastRoundTripMillis + 1);
      bytesPerMilli = Math.min(BEST_BYTES_PER_MILLI, half);
    }
  }
}
