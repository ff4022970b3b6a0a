package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.internal.engine.Admission;
import org.jspecify.annotations.Nullable;

/** One change to one key, as {@code write.lua} takes it. */
public final class Write {
  /** The code of a {@link #putUnlessOvertaken} that an expiring cache has turned down. */
  public static final int OVERTAKEN = -1;

  private static final EncodedEntry NO_ENTRY = EncodedEntry.empty(0);

  final char action;
  final EncodedEntry encoded;
  private final Key key;

  /** The stored entry whose stamp and schema version it keeps, if any. */
  final @Nullable Entry source;

  final boolean knowsTags;

  final @Nullable Ending ending;

  /** The stamp, or for an extension the deadline, of the value that it follows from. */
  final long seen;

  /**
   * For a write with a condition, what {@code System.nanoTime} showed when its value was still to
   * come.
   */
  final long beganNanos;

  private Write(char action, Key key, EncodedEntry encoded) {
    this(action, key, encoded, null, 0);
  }

  private Write(char action, Key key, EncodedEntry encoded, @Nullable Ending ending, long seen) {
    this(action, key, encoded, null, true, 0, ending, seen);
  }

  private Write(
      char action,
      Key key,
      EncodedEntry encoded,
      @Nullable Entry source,
      boolean knowsTags,
      long beganNanos) {
    this(action, key, encoded, source, knowsTags, beganNanos, null, 0);
  }

  private Write(
      char action,
      Key key,
      EncodedEntry encoded,
      @Nullable Entry source,
      boolean knowsTags,
      long beganNanos,
      @Nullable Ending ending,
      long seen) {
    this.ending = ending;
    this.seen = seen;
    this.source = source;
    this.knowsTags = knowsTags;
    this.beganNanos = beganNanos;
    this.action = action;
    this.key = key;
    this.encoded = encoded;
  }

  public static Write put(Key key, EncodedEntry encoded) {
    return new Write('P', key, encoded);
  }

  public static Write putUntil(Key key, EncodedEntry encoded, Ending ending) {
    return new Write('A', key, encoded, ending, 0);
  }

  /** Returns a put that applies only while the value that was read is there and live. */
  public static Write replace(Key key, Entry read, EncodedEntry encoded, Ending ending) {
    return new Write('U', key, encoded, ending, read.stamp());
  }

  /** Returns the write that restarts the idle timeout of a value that was read. */
  static Write extend(Key key, Entry read) {
    return new Write('I', key, NO_ENTRY, null, read.deadline());
  }

  public static Write putIfAbsent(Key key, EncodedEntry encoded) {
    return new Write('N', key, encoded);
  }

  public static Write expire(Key key, Ending ending) {
    return new Write('X', key, NO_ENTRY, ending, 0);
  }

  public static Write delete(Key key) {
    return new Write('D', key, NO_ENTRY);
  }

  /** Returns a delete that leaves an expiring cache's entry alone. */
  public static Write deleteCopy(Key key) {
    return new Write('C', key, NO_ENTRY);
  }

  public static Write remove(Key key) {
    return new Write('R', key, NO_ENTRY);
  }

  /** Returns a delete that instead returns a live value, unless that has this stamp. */
  public static Write removeIfSeen(Key key, long stamp) {
    return new Write('K', key, NO_ENTRY, null, stamp);
  }

  /** Returns whether it has changed nothing, because it met a value that it had not seen. */
  public boolean heldBackBy(Completion.Outcome outcome) {
    return action == 'K' && outcome.entry() != null;
  }

  public static Write deleteIfTagged(Key key, byte[] tag) {
    return new Write('T', key, new EncodedEntry('E', 0, EncodedEntry.NOTHING, tag));
  }

  /**
   * Returns a put that becomes a delete if the key may have changed since a moment. In an expiring
   * cache it does nothing instead, and only if another value has been stored since.
   */
  public static Write putUnlessOvertaken(Key key, EncodedEntry encoded, long beganNanos) {
    return new Write('W', key, encoded, null, true, beganNanos);
  }

  public static Write putIfAbsentAndUnchanged(Key key, EncodedEntry encoded, long beganNanos) {
    return new Write('F', key, encoded, null, true, beganNanos);
  }

  /** Returns the write that gives tags to an entry, unless it has been replaced. */
  public static Write retag(Key key, Entry entry, byte[] tags) {
    return new Write(
        'G', key, new EncodedEntry('V', 0, EncodedEntry.NOTHING, tags), entry, true, 0);
  }

  /** Returns the write of an entry that was read from another place at a moment. */
  static Write adopt(Key key, Entry entry, byte @Nullable [] tags, long beganNanos) {
    EncodedEntry encoded =
        new EncodedEntry(
            'V',
            entry.lifetime(),
            entry.limit(),
            entry.payload,
            requireNonNullElse(tags, EncodedEntry.NOTHING));
    return new Write('M', key, encoded, entry, tags != null, beganNanos);
  }

  /** Returns whether it tells of a change in the source, which a slower write must not undo. */
  boolean isNews() {
    return action != 'F' && action != 'I' && source == null;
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
    return encoded.kind == 'E' && action != 'X' && action != 'I';
  }

  /** Returns whether its outcome is the same whatever the key held. */
  public boolean isUnconditional() {
    return action == 'P' || action == 'A' || action == 'D';
  }
}
