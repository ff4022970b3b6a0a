package dev.rekindle.internal.loading;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.internal.support.Counters;

/** A cache's {@code loadTimeout}, and the errors for passing it. */
record LoadTimeout(String cacheName, long millis, Counters counters) {
  /** Counts a failed load. */
  LoadTimeoutException ofOwnLoad() {
    counters.loadFailures.increment();
    return error("");
  }

  LoadTimeoutException ofAnotherInstance() {
    return error("on another instance ");
  }

  private LoadTimeoutException error(String where) {
    return new LoadTimeoutException(
        "a load %sfor cache \"%s\" did not finish within its loadTimeout of %d ms"
            .formatted(where, cacheName, millis));
  }
}
