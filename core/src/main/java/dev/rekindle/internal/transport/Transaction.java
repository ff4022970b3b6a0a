package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.protocol.ProtocolKeyword;
import org.jspecify.annotations.Nullable;

/**
 * Hears the replies to {@code MULTI}, the queued commands and {@code EXEC}, and passes on one
 * outcome.
 */
final class Transaction implements Link.Callback {
  /** In lower case, so that Lettuce does not take over the replies that follow. */
  static final ProtocolKeyword MULTI = new Keyword("multi");

  static final ProtocolKeyword EXEC = new Keyword("exec");

  private final Link.Callback caller;
  private int repliesLeft;
  private @Nullable String firstError;

  Transaction(int commands, Link.Callback caller) {
    this.repliesLeft = commands + 2;
    this.caller = caller;
  }

  @Override
  public void replied(Reply reply) {
    if (--repliesLeft > 0) {
      return;
    }
    if (firstError == null) {
      caller.replied(reply);
    } else {
      caller.refused(firstError);
    }
  }

  /** The first error is the cause; {@code EXEC} only says that there was one. */
  @Override
  public void refused(String error) {
    if (firstError == null) {
      firstError = error;
    }
    replied(new Reply());
  }

  @Override
  public void failed(RuntimeException failure) {
    if (--repliesLeft == 0) {
      caller.failed(failure);
    }
  }

  private record Keyword(String text) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return text.getBytes(US_ASCII);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
