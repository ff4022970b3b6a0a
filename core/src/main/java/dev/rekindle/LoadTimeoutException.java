package dev.rekindle;

/** A load, here or on another instance, did not finish within the load timeout. */
public final class LoadTimeoutException extends RekindleException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public LoadTimeoutException(String message) {
    super(message, null);
  }
}
