package dev.rekindle.faults;

/**
 * One record of the history. Times are {@code System.nanoTime()}, which all processes of a machine
 * share.
 *
 * @param id the record's place in the history. It is also the source's version, so a load or put
 *     stores its own id, and every value names where it came from.
 * @param worker the process; a restarted worker has a new number
 * @param value the version that a read or event got, or {@link #NONE}
 * @param detail a put's TTL, the time at which a load's caller subscribed, or an event's attempt
 */
record Op(
    int id,
    Kind kind,
    int worker,
    Subject subject,
    int key,
    long start,
    long end,
    Outcome outcome,
    int value,
    long detail) {

  static final int NONE = -1;
  static final int EVERY_WORKER = -1;

  enum Kind {
    GET,
    GET_OR_LOAD,
    PUT,
    /** A put with an absolute deadline: its start plus its TTL. */
    PUT_UNTIL,
    /** A write to the source at its start, which reaches the cache some time later. */
    WRITE_THROUGH,
    /** A put if absent. Its value is its own id if it was applied. */
    OPEN,
    /** Stores its own id. Its value is the one that it replaced, or was about to. */
    UPDATE,
    REMOVE,
    INVALIDATE,
    INVALIDATE_TAG,
    CLEAR,
    /** One key of a loader call. */
    LOAD,
    /** From an event's delivery to the end of its acknowledgement. */
    EVENT,
    /** The same in the second consumer group. */
    GROUP_EVENT,
    /** A time in which a worker may have been without Redis. */
    TROUBLE,
    /** A time in which a worker had yet to invalidate what a failed write left in one cache. */
    REPAIR,
    /** A time in which Redis may have confirmed writes that it then lost. */
    LOSS,
    /** The time in which a worker was killed. */
    DEATH
  }

  enum Outcome {
    UNFINISHED,
    OK,
    /** Failed because Redis was unavailable, so it may or may not have happened. */
    UNKNOWN,
    /** A loader failed on purpose, or a consumer left its event unacknowledged. */
    DECLINED,
    CANCELLED,
    UNEXPECTED_ERROR
  }

  boolean ok() {
    return outcome == Outcome.OK;
  }

  boolean isEvent() {
    return kind == Kind.EVENT || kind == Kind.GROUP_EVENT;
  }

  boolean isPut() {
    return kind == Kind.PUT || kind == Kind.PUT_UNTIL;
  }

  boolean makesAValue() {
    return isPut() || copiesTheSource() || kind == Kind.OPEN || kind == Kind.UPDATE;
  }

  /** Whether its value is what the source held at its start. */
  boolean copiesTheSource() {
    return kind == Kind.LOAD || kind == Kind.WRITE_THROUGH;
  }

  boolean isRead() {
    return kind == Kind.GET || kind == Kind.GET_OR_LOAD || kind == Kind.REMOVE;
  }

  boolean isWrite() {
    return switch (kind) {
      case PUT, PUT_UNTIL, WRITE_THROUGH, OPEN, UPDATE, REMOVE, INVALIDATE, INVALIDATE_TAG, CLEAR ->
          true;
      default -> false;
    };
  }

  boolean isCall() {
    return isRead() || isWrite();
  }

  boolean touches(int otherKey) {
    return switch (kind) {
      case CLEAR -> true;
      case INVALIDATE_TAG -> key % Subject.TAGS == otherKey % Subject.TAGS;
      default -> key == otherKey;
    };
  }

  /** The earliest that this put's deadline can be, in a cache without jitter. */
  long earliestDeadline() {
    return start + detail;
  }

  /** The latest that this put's deadline can be. */
  long latestDeadline() {
    if (kind == Kind.PUT_UNTIL) {
      return start + detail;
    }
    return ok() ? end + detail : Timeline.NEVER;
  }

  @Override
  public String toString() {
    return String.format(
        "#%d %s %s:%d on worker %d, %.3f to %.3f ms, %s, value #%d, detail %d",
        id, kind, subject, key, worker, start / 1e6, end / 1e6, outcome, value, detail);
  }
}
