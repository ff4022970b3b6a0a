package dev.rekindle.internal.loading;

/**
 * What a {@link SharedLoad} is doing now. A phase owns its fields and its timer, and reports once
 * how it ended, unless it is abandoned first. For the loop only.
 */
sealed interface Phase permits LeaseRequest, LeaseWatch, LeasedLoad, LocalLoad {
  void start();

  /** Called when Redis reports a change of the key, or may have missed one. */
  default void keyChanged() {}

  default void callerJoined() {}

  /** Stops the phase, and returns false if it must run on because Redis is yet to answer. */
  boolean abandon();
}
