package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Admission;

/** One change to one key, as {@code write.lua} takes it. */
public final class Write {
  private static final EncodedEntry NO_ENTRY = EncodedEntry.empty(0);

  final char action;
  final EncodedEntry encoded;
  private final Key key;

  private Write(char action, Key key, EncodedEntry encoded) {
    this.action = action;
    this.key = key;
    this.encoded = encoded;
  }

  public static Write put(Key key, EncodedEntry encoded) {
    return new Write('P', key, encoded);
  }

  /** Returns a put of an entry that has its deadline in place of its lifetime. */
  public static Write putUntil(Key key, EncodedEntry encoded) {
    return new Write('A', key, encoded);
  }

  public static Write putIfAbsent(Key key, EncodedEntry encoded) {
    return new Write('N', key, encoded);
  }

  public static Write expire(Key key, long lifetime) {
    return new Write('X', key, EncodedEntry.empty(lifetime));
  }

  public static Write delete(Key key) {
    return new Write('D', key, NO_ENTRY);
  }

  public static Write remove(Key key) {
    return new Write('R', key, NO_ENTRY);
  }

  public static Write deleteIfTagged(Key key, byte[] tag) {
    return new Write('T', key, new EncodedEntry('E', 0, EncodedEntry.NOTHING, tag));
  }

  public static Write deleteIfMissingFromTagIndex(Key key) {
    return new Write('U', key, NO_ENTRY);
  }

  public Key key() {
    return key;
  }

  /** Returns its share of the limit on pending operations. */
  public int weight() {
    return Admission.weightOf(key.id.length + encoded.payload.length + encoded.tags.length);
  }

  public boolean storesValue() {
    return encoded.kind == 'V';
  }

  public boolean deletes() {
    return encoded.kind == 'E' && action != 'X';
  }

  /** Returns whether its outcome is the same whatever the key held. */
  public boolean isUnconditional() {
    return action == 'P' || action == 'A' || action == 'D';
  }
}
