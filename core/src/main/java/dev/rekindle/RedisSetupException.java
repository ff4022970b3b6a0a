package dev.rekindle;

import org.jspecify.annotations.Nullable;

/**
 * Redis answers, but cannot be used as it is set up: a wrong password, a missing ACL right, an
 * untrusted certificate, a version before 6.2, or no support for what a cache needs. It is never
 * hidden by a fallback.
 */
public final class RedisSetupException extends RekindleException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public RedisSetupException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
