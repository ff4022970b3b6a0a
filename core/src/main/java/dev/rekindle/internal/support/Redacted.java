package dev.rekindle.internal.support;

/** An error's classes and stack traces without its messages, which can quote cached values. */
public final class Redacted extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_CAUSES = 16;

  public Redacted(Throwable error) {
    this(error, MAX_CAUSES);
  }

  private Redacted(Throwable error, int causes) {
    super(
        error.getClass().getName(),
        causes == 0 || error.getCause() == null
            ? null
            : new Redacted(error.getCause(), causes - 1));
    setStackTrace(error.getStackTrace());
  }
}
