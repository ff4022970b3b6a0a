package dev.rekindle.internal.transport;

/** Receives what {@code CLIENT TRACKING} reports, on the loop. */
public interface Invalidations {

  /** A key that was read on a tracked connection has changed. It is no longer tracked. */
  void changed(byte[] key);

  /** Any key may have changed: a flush, or keys that moved to another node. */
  void reset();

  /** A session has ended, so no change of what it read will be reported. */
  default void sessionEnded() {
    reset();
  }

  /** A session has begun, and nothing has been sent on it yet. */
  default void sessionBegan() {}
}
