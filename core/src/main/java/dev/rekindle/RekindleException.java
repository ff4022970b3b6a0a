package dev.rekindle;

import org.jspecify.annotations.Nullable;

/**
 * A failure in Rekindle or Redis, as opposed to a loader's. This class itself reports an error
 * reply, such as {@code OOM}. Messages hold no cached values and no passwords.
 */
public class RekindleException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public RekindleException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
