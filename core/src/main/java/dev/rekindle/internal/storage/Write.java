package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.Errands;

/** One change to one key, as {@code write.lua} takes it. */
public final class Write {
  private static final Draft NO_ENTRY = Draft.empty(0);

  final char action;
  final Draft draft;
  private final Key key;

  private Write(char action, Key key, Draft draft) {
    this.action = action;
    this.key = key;
    this.draft = draft;
  }

  public static Write put(Key key, Draft draft) {
    return new Write('P', key, draft);
  }

  /** Returns a put of a draft that has its deadline in place of its lifetime. */
  public static Write putUntil(Key key, Draft draft) {
    return new Write('A', key, draft);
  }

  public static Write putIfAbsent(Key key, Draft draft) {
    return new Write('N', key, draft);
  }

  public static Write expire(Key key, long lifetime) {
    return new Write('X', key, Draft.empty(lifetime));
  }

  public static Write delete(Key key) {
    return new Write('D', key, NO_ENTRY);
  }

  public static Write remove(Key key) {
    return new Write('R', key, NO_ENTRY);
  }

  public static Write deleteIfTagged(Key key, byte[] tag) {
    return new Write('T', key, new Draft('E', 0, Draft.NOTHING, tag));
  }

  public static Write deleteIfMissingFromTagIndex(Key key) {
    return new Write('U', key, NO_ENTRY);
  }

  public Key key() {
    return key;
  }

  /** Returns its share of the limit on pending operations. */
  public int weight() {
    return 1 + draft.payload.length / 512;
  }

  public boolean isLarge() {
    return draft.payload.length >= Errands.WORTHWHILE_BYTES;
  }

  public boolean storesValue() {
    return draft.kind == 'V';
  }

  public boolean deletes() {
    return !storesValue() && action != 'X';
  }

  /** Returns whether its outcome is the same whatever the key held. */
  public boolean isUnconditional() {
    return action == 'P' || action == 'A' || action == 'D';
  }
}
