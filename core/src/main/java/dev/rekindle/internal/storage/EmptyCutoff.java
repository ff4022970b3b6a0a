package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;

/**
 * Which waiters an empty result answers in a cache with tags. It has no value to derive tags from,
 * so any tag's invalidation may be for the row that its loader missed, and none deletes it.
 *
 * @param nanos the loop's time before which a caller is older than every such invalidation
 * @param overtaken whether one came during the load, so that the time is the load's start and not
 *     its commit
 */
public record EmptyCutoff(long nanos, boolean overtaken) {
  static final int BYTES = Long.BYTES + 1;

  /** Reads what {@code commit.lua} wrote. */
  static EmptyCutoff read(byte[] payload, Session session) {
    ByteBuffer fields = ByteBuffer.wrap(payload);
    return new EmptyCutoff(session.earliestNanosAt(fields.getLong()), fields.get() == 1);
  }

  /**
   * Returns whether it answers a caller. One that saw the lease is older than the commit, however
   * loose the bounds on Redis's clock are.
   */
  public boolean admits(long waitingSinceNanos, boolean sawLease) {
    return (sawLease && !overtaken) || waitingSinceNanos - nanos < 0;
  }
}
