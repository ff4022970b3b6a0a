package dev.rekindle.internal.storage;

import java.nio.ByteBuffer;

/**
 * What a key holds: an entry, the guard in front of it, or both. Each starts with a header of 24
 * bytes: magic (1), time written (6), kind (1), stamp (8), lifetime (6), schema version (2). {@code
 * lib/entry.lua} reads the same format, and the two must agree on what is foreign.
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

  static final long UNDATED = -1;

  private static final byte MAGIC = (byte) 0xF9;
  private static final int HEADER = 24;
  private static final int KIND_AT = 7;
  private static final long SIX_BYTES = (1L << 48) - 1;
  private static final byte[] NOTHING = {};

  private Kind kind = Kind.NONE;
  private long written;
  private long lifetime;
  private long stamp;
  private long leaseToken;
  private long guardedUntil;
  private boolean followsFailure;
  int schemaVersion;
  byte[] payload = NOTHING;

  private Entry() {}

  /** Reads the rest of the buffer, whatever it holds. */
  static Entry read(ByteBuffer buffer) {
    Entry entry = new Entry();
    int at = buffer.position();
    int letter = letterAt(buffer, at);
    if (letter == 'L' || letter == 'B') {
      entry.guardedUntil = writtenAt(buffer, at) + (buffer.getLong(at + 16) >>> 16);
      entry.leaseToken = letter == 'L' ? buffer.getLong(at + 8) : 0;
      entry.followsFailure = buffer.getShort(at + HEADER - 2) != 0;
      at += HEADER;
      letter = letterAt(buffer, at);
      if (letter != 'V' && letter != 'A' && letter != 'E') {
        return entry;
      }
    }
    entry.kind =
        switch (letter) {
          case 'V' -> Kind.VALUE;
          case 'A' -> Kind.ABSENT;
          case 'E' -> Kind.EMPTY;
          default -> Kind.FOREIGN;
        };
    if (entry.kind != Kind.FOREIGN) {
      long lifetimeAndSchema = buffer.getLong(at + 16);
      entry.written = writtenAt(buffer, at);
      entry.stamp = buffer.getLong(at + 8);
      entry.lifetime = lifetimeAndSchema >>> 16;
      entry.schemaVersion = (int) (lifetimeAndSchema & 0xFFFF);
      at += HEADER;
    }
    entry.payload = new byte[buffer.limit() - at];
    buffer.get(at, entry.payload);
    return entry;
  }

  private static int letterAt(ByteBuffer buffer, int at) {
    return buffer.limit() - at >= HEADER && buffer.get(at) == MAGIC ? buffer.get(at + KIND_AT) : 0;
  }

  private static long writtenAt(ByteBuffer buffer, int at) {
    return (buffer.getLong(at) >>> 8) & SIX_BYTES;
  }

  /**
   * Returns a header. For {@link #UNDATED} it starts at the kind, and a script adds Redis's time.
   */
  static byte[] header(long written, char kind, long stamp, long lifetime, int schemaVersion) {
    ByteBuffer header =
        written == UNDATED
            ? ByteBuffer.allocate(HEADER - KIND_AT).put((byte) kind)
            : ByteBuffer.allocate(HEADER).putLong((long) MAGIC << 56 | written << 8 | kind);
    return header.putLong(stamp).putLong(lifetime << 16 | schemaVersion).array();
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

  public long stamp() {
    return stamp;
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
