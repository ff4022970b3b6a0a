package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.support.Checks;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;

/**
 * When a value ends, as {@code write.lua} works it out by Redis's clock. With an idle timeout, that
 * is the limit up to which reads keep it alive.
 */
public final class Ending {
  /** That of the value which is replaced. */
  public static final Ending KEPT = new Ending('=', 0);

  private static final Instant LATEST = Instant.ofEpochMilli(TierBand.OPEN);

  private final char how;
  private final long millis;

  private Ending(char how, long millis) {
    this.how = how;
    this.millis = millis;
  }

  public static Ending after(Duration ttl) {
    return new Ending('+', Checks.millis("ttl", ttl));
  }

  public static Ending at(Instant deadline) {
    if (deadline.isBefore(Instant.EPOCH) || deadline.isAfter(LATEST)) {
      throw new IllegalArgumentException(
          "deadline must be between 1970 and " + LATEST + ", but was " + deadline);
    }
    return new Ending('@', deadline.plusNanos(999_999).toEpochMilli());
  }

  /** Returns it as a write's detail, with the stamp that the old value must have. */
  byte[] packed(long idleLifetime, long stamp) {
    ByteBuffer packed = ByteBuffer.allocate(21).put((byte) how);
    return Entry.putSixBytes(Entry.putSixBytes(packed, millis), idleLifetime)
        .putLong(stamp)
        .array();
  }
}
