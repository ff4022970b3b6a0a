package dev.rekindle.internal.support;

/** A loader asked its cache for the key that it is loading. */
public final class LoadCycleException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  public LoadCycleException(String cacheName) {
    super(
        "a loader of cache \"" + cacheName + "\" asked for its own key, and would wait for itself");
  }
}
