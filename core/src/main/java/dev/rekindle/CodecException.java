package dev.rekindle;

/** A value could not be encoded, or stored data that must not be replaced could not be decoded. */
public final class CodecException extends RekindleException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception. It has no cause, because a codec's messages can quote the value. */
  public CodecException(String message) {
    super(message, null);
  }
}
