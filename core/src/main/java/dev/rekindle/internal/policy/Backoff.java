package dev.rekindle.internal.policy;

/** Waits that double, in milliseconds. */
public record Backoff(long first, long max) {
  /** The waits between failed refreshes. */
  public static final Backoff REFRESH = new Backoff(250, 30_000);

  /** Returns the wait after this many failures in a row, counting from 1. */
  public long after(int failures) {
    return (long) Math.min((double) max, Math.scalb((double) first, failures - 1));
  }
}
