package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.IdleTimeout;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a key holds: an entry, the guard in front of it, or both. Each starts with a header of 32
 * bytes: magic (1), time written (6), the partition's version (6), kind (1), stamp (8), lifetime
 * (6), schema version (2) and owner (2). An entry's limit (6) and its tags may follow. A header of
 * format 0xF9 lacks the version and the owner. {@code lib/entry.lua} reads the same, and the two
 * must agree.
 */
public final class Entry {
  /** The kind of the entry itself. */
  public enum Kind {
    VALUE,
    /** The source had no value, and the cache remembers that. */
    ABSENT,
    /** A load found no value; only its own waiters may take this as an answer. */
    EMPTY,
    /** There is only a guard. */
    NONE,
    /** Not Rekindle's; the payload is all of it. */
    FOREIGN
  }

  /** Stands for the version of what has format 0xF9. */
  static final long FORMER_FORMAT = -1;

  private static final byte MAGIC = (byte) 0xFA;
  private static final byte FORMER_MAGIC = (byte) 0xF9;
  private static final int HEADER = 32;
  private static final int FORMER_HEADER = 24;
  private static final int VERSION_AT = 7;

  /** From the kind to the owner. */
  private static final int BODY_START = 19;

  /** The length of what a script puts in front of a body. */
  static final int BODY_AT = HEADER - BODY_START;

  private static final int HAS_TAGS = 1 << 15;
  private static final int HAS_LIMIT = 1 << 14;
  private static final int LIMIT_BYTES = 6;
  private static final byte[] NOTHING = {};

  private Kind kind = Kind.NONE;
  private long written;
  private long lifetime;
  private long limit;
  private long stamp;
  private long version = FORMER_FORMAT;
  private long leaseToken;
  private long guardedUntil;
  private long guardVersion = FORMER_FORMAT;
  private boolean guardHasTags;
  private boolean followsFailure;

  /** The length of the key's prefix according to the first header, or -1 if that does not say. */
  private int owner = -1;

  int schemaVersion;
  byte[] payload = NOTHING;

  /** Null if its writer had no tags. */
  byte @Nullable [] tags;

  private @Nullable EmptyCutoff cutoff;

  private Entry() {}

  /**
   * One header, of either format.
   *
   * @param flagsAndOwner zero in format 0xF9
   * @param end where it ends in its buffer
   */
  private record Header(
      byte letter,
      long written,
      long version,
      long stamp,
      long lifetime,
      int schemaVersion,
      int flagsAndOwner,
      int end) {
    /** Returns the one that starts here, or null. It runs for every hit, so it reads few words. */
    static @Nullable Header at(ByteBuffer buffer, int at) {
      int left = buffer.limit() - at;
      long start = left < FORMER_HEADER ? 0 : buffer.getLong(at);
      byte magic = (byte) (start >>> 56);
      boolean former = magic == FORMER_MAGIC;
      if (!former && (magic != MAGIC || left < HEADER)) {
        return null;
      }
      int body = at + (former ? VERSION_AT : BODY_AT);
      long lifetimeAndSchema = buffer.getLong(body + 9);
      return new Header(
          buffer.get(body),
          start << 8 >>> 16,
          former ? FORMER_FORMAT : buffer.getLong(at + VERSION_AT) >>> 16,
          buffer.getLong(body + 1),
          lifetimeAndSchema >>> 16,
          (char) lifetimeAndSchema,
          former ? 0 : buffer.getChar(at + HEADER - 2),
          at + (former ? FORMER_HEADER : HEADER));
    }
  }

  /** Reads the rest of the buffer, whatever it holds. */
  static Entry read(ByteBuffer buffer) {
    Entry entry = new Entry();
    Header first = Header.at(buffer, buffer.position());
    if (first != null && first.letter != 0 && first.version != FORMER_FORMAT) {
      entry.owner = first.flagsAndOwner % HAS_LIMIT;
    }
    if (first != null && (first.letter == 'L' || first.letter == 'B')) {
      entry.readGuarded(buffer, first);
    } else if (first == null || !entry.readEntry(buffer, first)) {
      entry.kind = Kind.FOREIGN;
      entry.payload = bytes(buffer, buffer.position(), buffer.limit());
    }
    return entry;
  }

  private void readGuarded(ByteBuffer buffer, Header guard) {
    guardedUntil = guard.written + guard.lifetime;
    guardVersion = guard.version;
    guardHasTags = guard.flagsAndOwner >= HAS_TAGS;
    leaseToken = guard.letter == 'L' ? guard.stamp : 0;
    followsFailure = guard.schemaVersion != 0;
    Header behind = Header.at(buffer, guard.end);
    if (behind != null) {
      readEntry(buffer, behind);
    }
  }

  private boolean readEntry(ByteBuffer buffer, Header header) {
    int letter = header.letter;
    boolean hasLimit = (header.flagsAndOwner & HAS_LIMIT) != 0;
    int payloadAt = header.end + (hasLimit ? LIMIT_BYTES : 0);
    if ((letter != 'V' && letter != 'A' && letter != 'E') || payloadAt > buffer.limit()) {
      return false;
    }
    if (header.flagsAndOwner >= HAS_TAGS) {
      int left = buffer.limit() - payloadAt - Integer.BYTES;
      int length = left < 0 ? -1 : buffer.getInt(payloadAt);
      if (length < 0 || length > left) {
        return false;
      }
      payloadAt += Integer.BYTES + length;
      tags = bytes(buffer, payloadAt - length, payloadAt);
    }
    kind = letter == 'V' ? Kind.VALUE : letter == 'A' ? Kind.ABSENT : Kind.EMPTY;
    written = header.written;
    version = header.version;
    stamp = header.stamp;
    lifetime = header.lifetime;
    limit = hasLimit ? sixBytes(buffer, header.end) : 0;
    schemaVersion = header.schemaVersion;
    payload = bytes(buffer, payloadAt, buffer.limit());
    return true;
  }

  private static byte[] bytes(ByteBuffer buffer, int from, int to) {
    byte[] bytes = new byte[to - from];
    buffer.get(from, bytes);
    return bytes;
  }

  /** Reads a time or a version. */
  static long sixBytes(ByteBuffer buffer, int at) {
    return (long) Short.toUnsignedInt(buffer.getShort(at)) << 32
        | Integer.toUnsignedLong(buffer.getInt(at + 2));
  }

  static ByteBuffer putSixBytes(ByteBuffer buffer, long number) {
    return buffer.putShort((short) (number >>> 32)).putInt((int) number);
  }

  /**
   * Returns an entry from its kind up to its payload. A script puts the rest in front.
   *
   * @param limit zero unless reads extend the entry
   * @param tags null if the writer has none
   */
  static byte[] bodyStart(
      char kind,
      long stamp,
      long lifetime,
      long limit,
      int schemaVersion,
      int owner,
      byte @Nullable [] tags) {
    int more = (limit == 0 ? 0 : LIMIT_BYTES) + (tags == null ? 0 : Integer.BYTES + tags.length);
    ByteBuffer start =
        ByteBuffer.allocate(BODY_START + more)
            .put((byte) kind)
            .putLong(stamp)
            .putLong(lifetime << 16 | schemaVersion)
            .putShort(
                (short) (owner | (limit == 0 ? 0 : HAS_LIMIT) | (tags == null ? 0 : HAS_TAGS)));
    if (limit != 0) {
      putSixBytes(start, limit);
    }
    return (tags == null ? start : start.putInt(tags.length).put(tags)).array();
  }

  boolean hasFormerFormat() {
    return owner < 0;
  }

  boolean isForeignTo(int prefixLength) {
    return kind == Kind.FOREIGN || (owner >= 0 && owner != prefixLength);
  }

  long invalidatedAt(PartitionState state, boolean reliable) {
    return state.invalidatedAt(version, tags, reliable);
  }

  /** Forgets what belongs to another cache, and what has been invalidated. */
  void keepOnlyWhatIsValid(int prefixLength, PartitionState state, boolean reliable) {
    boolean foreign = isForeignTo(prefixLength);
    if (guardedUntil != 0
        && (foreign
            || state.invalidatedAt(guardVersion, guardHasTags ? NOTHING : null, reliable)
                != PartitionState.VALID)) {
      guardedUntil = 0;
      leaseToken = 0;
      followsFailure = false;
    }
    if (foreign || invalidatedAt(state, reliable) != PartitionState.VALID) {
      kind = foreign ? Kind.FOREIGN : Kind.NONE;
      payload = NOTHING;
    }
  }

  /** Takes in whose clock its times are by. */
  void cameFrom(Session session) {
    if (kind == Kind.EMPTY && payload.length == EmptyCutoff.BYTES) {
      cutoff = EmptyCutoff.read(payload, session);
      payload = NOTHING;
    }
  }

  /** Returns null unless it is an empty result whose writer has tags. */
  public @Nullable EmptyCutoff cutoff() {
    return cutoff;
  }

  /** Returns whether it took the place of a value that its writer could not decode. */
  public boolean replacedUndecodable() {
    return version != FORMER_FORMAT && (stamp & 1) == 1;
  }

  public Kind kind() {
    return kind;
  }

  public long written() {
    return written;
  }

  public long lifetime() {
    return lifetime;
  }

  public long deadline() {
    return written + lifetime;
  }

  /** Returns how long after {@link #written} reads can keep it alive, or zero if they cannot. */
  public long limit() {
    return limit;
  }

  /** Returns the time from which a read must extend its deadline. */
  public long extendAt() {
    return limit == 0 ? Long.MAX_VALUE : written + IdleTimeout.slackOf(lifetime);
  }

  public long stamp() {
    return stamp;
  }

  public int schemaVersion() {
    return schemaVersion;
  }

  public List<String> tagNames() {
    return tags == null ? List.of() : Tags.names(tags);
  }

  public byte[] payload() {
    return payload;
  }

  /** Returns the token of the lease in the key, live or not, or zero. */
  public long leaseToken() {
    return leaseToken;
  }

  /** Returns when the lease or the refresh back-off ends, or zero without one. */
  public long guardedUntil() {
    return guardedUntil;
  }

  /** Returns whether the key's last load, before its lease if it has one, failed. */
  public boolean followsFailure() {
    return followsFailure;
  }
}
