package dev.rekindle.internal.support;

/**
 * A loader's way to say "my caller has left, so let another caller load". Only its own caller gets
 * it as an error. It is not counted as a failure.
 */
public final class LoadWithdrawn extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public LoadWithdrawn() {
    super("the load's caller has left", null, false, false);
  }
}
