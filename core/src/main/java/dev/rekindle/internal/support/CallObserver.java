package dev.rekindle.internal.support;

/**
 * Marks a loader that wants to know how its caller's {@code get} or {@code getAll} is going. The
 * methods may be called on the I/O thread and more than once. They must not block or throw.
 */
public interface CallObserver {

  /** The call now waits for a load that another caller runs, here or on another instance. */
  void waitsForAnother();

  /** Redis failed, and the call goes on without it. Comes before the call's result. */
  void fellBack(RuntimeException failure);
}
