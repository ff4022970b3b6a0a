package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.engine.Admission;
import io.lettuce.core.RedisCommandExecutionException;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;

/** Sorts what goes wrong into outages, set-up mistakes and refusals. */
public final class Failures {
  // Redis 6.2 wraps the errors of a script's commands, so these match anywhere in the text.
  private static final Pattern DENIED =
      Pattern.compile("NOPERM|user executing the script|ACL failure");
  private static final Pattern UNAUTHENTICATED =
      Pattern.compile("WRONGPASS|NOAUTH|invalid password|DENIED");
  private static final Pattern TOO_OLD = Pattern.compile("NOPROTO|unknown command .HELLO");
  private static final Pattern UNSUPPORTED =
      Pattern.compile(
          "[Uu]nknown (Redis |sub)?command|DB index|SELECT is not allowed|No such master");
  private static final Pattern OUTAGE =
      Pattern.compile(
          "READONLY|LOADING|CLUSTERDOWN|MASTERDOWN|BUSY|TRYAGAIN|MOVED|ASK |^LATE |non local key"
              + "|max number of clients");

  private Failures() {}

  public static IllegalStateException closed() {
    return Admission.closed();
  }

  /** Returns whether a read may go on without Redis. Other failures must reach the caller. */
  public static boolean allowsFallback(Throwable failure) {
    return failure instanceof RedisUnavailableException
        || failure.getClass() == RekindleException.class;
  }

  public static RekindleException ofReply(String reply) {
    // An unknown command is echoed with its arguments, which can be values or passwords.
    String error = reply.replaceFirst("(?s),? with args beginning with.*", "");
    if (DENIED.matcher(error).find()) {
      return new RedisSetupException(
          "The Redis user lacks an ACL right (ACL LOG names it): " + error, null);
    }
    if (UNAUTHENTICATED.matcher(error).find()) {
      return new RedisSetupException("Redis refused the user name or password: " + error, null);
    }
    if (TOO_OLD.matcher(error).find()) {
      return tooOld(error);
    }
    if (error.contains("CROSSSLOT")) {
      return new RedisSetupException(
          "The server shards its keys: set partitions(64) on every instance. " + error, null);
    }
    if (UNSUPPORTED.matcher(error).find()) {
      return new RedisSetupException("Redis does not support what was asked of it: " + error, null);
    }
    if (OUTAGE.matcher(error).find()) {
      return new RedisUnavailableException("Redis cannot serve now: " + error, null);
    }
    return new RekindleException("Redis refused the command: " + error, null);
  }

  /** Returns what Rekindle's own code threw, as something that a caller can be failed with. */
  static RuntimeException unchecked(Throwable thrown) {
    return thrown instanceof RuntimeException failure
        ? failure
        : new IllegalStateException("Rekindle's I/O thread failed: " + thrown, thrown);
  }

  static RedisSetupException tooOld(String detail) {
    return new RedisSetupException(
        "The server is too old: Rekindle needs Redis 6.2 or later, with RESP3 (" + detail + ")",
        null);
  }

  static RekindleException ofConnection(String address, Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof RekindleException known) {
        return known;
      }
      if (cause instanceof RedisCommandExecutionException) {
        return ofReply(String.valueOf(cause.getMessage()));
      }
      if (isTlsRefusal(cause)) {
        return new RedisSetupException(
            "The TLS handshake with " + address + " failed: " + cause.getMessage(), cause);
      }
    }
    Throwable root = rootOf(failure);
    return new RedisUnavailableException("Redis at " + address + " is unreachable: " + root, root);
  }

  static Throwable rootOf(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? failure : rootOf(cause);
  }

  static boolean isCertificateRefusal(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CertificateException
        || (cause != null && isCertificateRefusal(cause));
  }

  /** A handshake that merely timed out or lost its socket is an outage. */
  private static boolean isTlsRefusal(Throwable cause) {
    return cause instanceof CertificateException
        || (cause instanceof SSLHandshakeException
            && !(cause.getCause() instanceof ClosedChannelException)
            && !String.valueOf(cause.getMessage()).matches("(?is).*(timed out|closed).*"));
  }

  /**
   * Returns a new exception like a remembered one, because callers attach their own traces to it.
   */
  public static RuntimeException again(RuntimeException failure) {
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof RedisSetupException) {
      return new RedisSetupException(message, failure.getCause());
    }
    return failure instanceof RekindleException
        ? new RedisUnavailableException(message, failure.getCause())
        : closed();
  }
}
