package dev.rekindle.internal.storage;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a partition's state key says: which entries have been invalidated without being deleted.
 * {@code lib/state.lua} reads the same bytes, and docs/storage.md lists them. Immutable.
 */
final class PartitionState {
  /** Where the byte is that closes a partition. */
  static final int CLOSED_AT = 1;

  static final long VALID = Long.MAX_VALUE;

  private static final int KEEPS_FORMER_AT = 2;
  private static final int RETAGGING_AT = 4;
  private static final int VERSION_AT = 5;
  private static final int FLOOR_AT = 11;
  private static final int UNTAGGED_FLOOR_AT = 17;
  private static final int UNSCANNED_AT = 23;
  private static final int CHANGED_AT = 29;
  private static final int LOG_AT = 42;
  private static final int EVERYTHING = 0xFFFF;

  /** While a slot moves, an entry is read after the state, and may be of a later version. */
  private static final int AHEAD = 65_536;

  /** No entry of today's format is valid under it, unless it is an expiring cache's. */
  static final PartitionState MISSING = new PartitionState(initial(0, true, false, false, 0));

  /**
   * A record of the log.
   *
   * @param tag the packed tag, or null for a clear
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Invalidation(long version, long time, byte @Nullable [] tag) {}

  final long version;
  final List<Invalidation> log = new ArrayList<>();
  private final byte[] bytes;
  private final long floor;
  private final long untaggedFloor;

  private PartitionState(byte[] bytes) {
    this.bytes = bytes;
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    this.version = Entry.sixBytes(buffer, VERSION_AT);
    this.floor = Entry.sixBytes(buffer, FLOOR_AT);
    this.untaggedFloor = Math.max(floor, Entry.sixBytes(buffer, UNTAGGED_FLOOR_AT));
    for (int at = LOG_AT, end; at < bytes.length; at = end) {
      int length = Short.toUnsignedInt(buffer.getShort(at + 12));
      end = at + 14 + (length == EVERYTHING ? 0 : length);
      log.add(
          new Invalidation(
              Entry.sixBytes(buffer, at),
              Entry.sixBytes(buffer, at + 6),
              length == EVERYTHING ? null : Arrays.copyOfRange(bytes, at + 12, end)));
    }
  }

  /** Reads a state key's string. Any but a whole state counts as closed. */
  static PartitionState of(byte @Nullable [] bytes) {
    if (bytes == null) {
      return MISSING;
    }
    if (bytes.length >= LOG_AT && isOne(bytes)) {
      return new PartitionState(bytes);
    }
    byte[] closed = MISSING.bytes.clone();
    closed[CLOSED_AT] = 1;
    return new PartitionState(closed);
  }

  /** Returns whether a string is a state. Closing a partition that had none leaves a short one. */
  static boolean isOne(byte[] bytes) {
    return bytes.length >= LOG_AT
        ? bytes[0] == 'S' && (bytes[CLOSED_AT] & ~1) == 0
        : Arrays.equals(bytes, new byte[] {0, 1});
  }

  /**
   * Returns a new partition's state.
   *
   * @param version is random, so that no entry of a state that was lost is valid again
   * @param blindUntil the microsecond up to which changes may have gone unrecorded
   */
  static byte[] initial(
      long version, boolean keepsFormer, boolean untagged, boolean retagging, long blindUntil) {
    ByteBuffer state = ByteBuffer.allocate(LOG_AT);
    state.put(
        new byte[] {
          'S',
          0,
          (byte) (keepsFormer ? 1 : 0),
          (byte) (untagged ? 1 : 0),
          (byte) (retagging ? 1 : 0)
        });
    Entry.putSixBytes(Entry.putSixBytes(state, version), version);
    return state.putLong(LOG_AT - Long.BYTES, blindUntil).array();
  }

  boolean isReadFrom(byte @Nullable [] string) {
    return Arrays.equals(bytes, string);
  }

  /** Returns whether the cache has moved to another place. */
  boolean isClosed() {
    return bytes[CLOSED_AT] == 1;
  }

  /** Returns whether every key must be looked at, to reclaim memory or to find tags. */
  boolean needsScan(boolean tagged) {
    return Entry.sixBytes(ByteBuffer.wrap(bytes), UNSCANNED_AT) != 0
        || (tagged && bytes[RETAGGING_AT] == 1);
  }

  /**
   * Returns when the last invalidation was, if there is still something to reclaim, or else never.
   */
  long unreclaimedSince() {
    return log.isEmpty() && !needsScan(false)
        ? Long.MAX_VALUE
        : Entry.sixBytes(ByteBuffer.wrap(bytes), CHANGED_AT);
  }

  /**
   * Returns when an entry or a lease was invalidated, or {@link #VALID}. Only an expiring cache
   * knows the time. {@code lib/validity.lua} decides the same for scripts.
   *
   * @param tags null if its writer had none
   */
  long invalidatedAt(long entryVersion, byte @Nullable [] tags, boolean reliable) {
    if (entryVersion == Entry.FORMER_FORMAT) {
      return bytes[KEEPS_FORMER_AT] == 1 ? VALID : 0;
    }
    long written = entryVersion > version + AHEAD ? -1 : entryVersion;
    if (!reliable && written < (tags == null ? untaggedFloor : floor)) {
      return 0;
    }
    for (int i = 0; i < log.size(); i++) {
      Invalidation logged = log.get(i);
      if (written < logged.version && (logged.tag == null || Tags.contain(tags, logged.tag))) {
        return logged.time;
      }
    }
    return VALID;
  }
}
