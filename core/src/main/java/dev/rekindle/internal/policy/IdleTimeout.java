package dev.rekindle.internal.policy;

/**
 * An entry with an idle timeout is given a lifetime that is a little longer. The difference is its
 * slack: only a read that comes after that much of the lifetime has to restart it. Times are in
 * milliseconds.
 */
public final class IdleTimeout {
  private static final int PARTS = 10;
  private static final long MOST_SLACK = 60_000;

  private IdleTimeout() {}

  /** Returns the lifetime for a timeout, or zero for none. */
  public static long lifetimeFor(long timeout) {
    return timeout + Math.min(Math.ceilDiv(timeout, PARTS), MOST_SLACK);
  }

  /**
   * Follows from the stored lifetime, so that every instance extends an entry as its writer meant.
   */
  public static long slackOf(long lifetime) {
    return Math.min(lifetime / (PARTS + 1), MOST_SLACK);
  }
}
