package dev.rekindle;

import org.jspecify.annotations.Nullable;

/**
 * Redis did not answer, or cannot serve now. A write that fails this way may still have happened.
 */
public final class RedisUnavailableException extends RekindleException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public RedisUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
