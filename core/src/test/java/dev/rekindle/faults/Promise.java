package dev.rekindle.faults;

/** What the checker holds a history to. */
enum Promise {
  ONE_LOAD,
  NO_STALE_WRITE_BACK,
  NO_STALE_READ,
  EXACT_DEADLINES,
  NO_LOST_EXPIRY,
  /** A write-through's value is not read after a write that reached the source later. */
  SOURCE_ORDER,
  ONLY_ITS_OWN,
  /** A value is replaced by one update, or else becomes an event. */
  ATOMIC_UPDATES,
  /** An entry lives for its whole idle timeout after each use. */
  IDLE_TIMEOUTS,
  /** Every call ends, with a value of its own key or with an error that is documented for it. */
  ANSWERS
}
