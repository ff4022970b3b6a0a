package dev.rekindle.internal.support;

/**
 * A loader's way to say "that went well, but store nothing". It reaches the callers as any error
 * does, but counts as a successful load and is never replaced by a stale copy.
 */
public class Declined extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /**
   * Marks the loaders that may decline. Callers with any other go round again instead of failing.
   */
  public interface Expected {}

  public Declined() {
    super(null, null, false, false);
  }
}
