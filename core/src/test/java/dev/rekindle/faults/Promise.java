package dev.rekindle.faults;

/** What the checker holds a history to. */
enum Promise {
  ONE_LOAD,
  NO_STALE_WRITE_BACK,
  NO_STALE_READ,
  EXACT_DEADLINES,
  NO_LOST_EXPIRY,
  /** Every call ends, with a value of its own key or with an error that is documented for it. */
  ANSWERS
}
