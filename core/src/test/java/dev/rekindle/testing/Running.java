package dev.rekindle.testing;

/** A process or container that can be made to fail. */
interface Running {
  boolean isAlive();

  void freeze();

  void thaw();

  /** Ends it with no chance to clean up, and waits until it is gone. */
  void kill();
}
