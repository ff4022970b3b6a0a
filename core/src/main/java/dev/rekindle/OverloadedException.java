package dev.rekindle;

/** This instance has more work waiting than its limits allow. The work was not started. */
public final class OverloadedException extends RekindleException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. */
  public OverloadedException(String message) {
    super(message, null);
  }
}
