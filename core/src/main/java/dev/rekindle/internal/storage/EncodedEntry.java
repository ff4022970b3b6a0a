package dev.rekindle.internal.storage;

/** An entry that is checked and encoded, and lacks only its stamp and Redis's time. */
public final class EncodedEntry {
  static final byte[] NOTHING = {};

  final char kind;
  final long lifetime;

  /** How long reads can keep it alive, or zero if they cannot. */
  final long limit;

  final byte[] payload;
  final byte[] tags;

  EncodedEntry(char kind, long lifetime, byte[] payload, byte[] tags) {
    this(kind, lifetime, 0, payload, tags);
  }

  EncodedEntry(char kind, long lifetime, long limit, byte[] payload, byte[] tags) {
    this.limit = limit;
    this.kind = kind;
    this.lifetime = lifetime;
    this.payload = payload;
    this.tags = tags;
  }

  public byte[] payload() {
    return payload;
  }

  /** Returns the length of the value's bytes. */
  public int size() {
    return payload.length;
  }

  /** Returns the marker that tells a load's waiters that it was empty. */
  public static EncodedEntry empty(long lifetime) {
    return new EncodedEntry('E', lifetime, NOTHING, NOTHING);
  }
}
