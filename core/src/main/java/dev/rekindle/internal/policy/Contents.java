package dev.rekindle.internal.policy;

/** What a cache's entries are, which decides what may be done when they cannot be had. */
public enum Contents {
  /** Copies of what a source holds. Dropping one, or going to the source instead, is safe. */
  COPIES,
  /** The only record of their data, with exact deadlines and expiry events. */
  DATA;

  /** Returns whether an entry that cannot be read or stored may be passed over. */
  public boolean isReplaceable() {
    return this == COPIES;
  }

  /** Returns whether an entry that falls due becomes an event. */
  public boolean hasEvents() {
    return this == DATA;
  }
}
