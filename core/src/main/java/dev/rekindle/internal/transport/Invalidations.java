package dev.rekindle.internal.transport;

/** Receives what {@code CLIENT TRACKING} reports, on the loop. */
public interface Invalidations {

  /** A key that was read on a tracked connection has changed. It is no longer tracked. */
  void changed(byte[] key);

  /** Any key may have changed: a flush, a lost connection, or keys that moved to another node. */
  void reset();
}
