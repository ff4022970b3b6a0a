package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Clock;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The client's side of {@code lib/changes.lua}: digests, and the conditions that are made of them.
 */
final class Changes {
  /** Noted by every invalidation of a tag, for the writers that do not know their tags. */
  private static final int ANY_TAG = 0x54414721;

  /** Well within the record's native TTL, so that its expiry hides no change that matters. */
  private static final long OLDEST_NANOS = TimeUnit.MINUTES.toNanos(30);

  private Changes() {}

  static int digest(byte[] keyOrTag) {
    CRC32 crc = new CRC32();
    crc.update(keyOrTag);
    return (int) crc.getValue();
  }

  static byte[] ofTag(byte[] tag) {
    return ByteBuffer.allocate(8).putInt(digest(tag)).putInt(ANY_TAG).array();
  }

  /**
   * Returns the condition that neither a key nor its tags have changed since a moment of {@code
   * System.nanoTime}.
   *
   * @param tags null if they are unknown
   */
  static byte[] noneSince(long beganNanos, Key key, byte @Nullable [] tags, Session session) {
    List<byte[]> each = tags == null ? List.of() : Tags.split(tags);
    int bytes = Integer.BYTES * (tags == null ? 2 : 1 + each.size());
    long nanos = Clock.SYSTEM.nanos() - beganNanos;
    long since = nanos > OLDEST_NANOS ? 0 : session.earliestMicrosAgo(nanos);
    ByteBuffer condition =
        ByteBuffer.allocate(10 + bytes)
            .putLong(since << 8 | (session.mayEvict() ? 0 : 1))
            .putShort((short) bytes)
            .putInt(digest(key.id));
    each.forEach(tag -> condition.putInt(digest(tag)));
    return (tags == null ? condition.putInt(ANY_TAG) : condition).array();
  }
}
