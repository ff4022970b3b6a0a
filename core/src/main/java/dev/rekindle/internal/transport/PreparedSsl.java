package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisSetupException;
import io.lettuce.core.SslOptions;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.security.GeneralSecurityException;
import org.jspecify.annotations.Nullable;

/**
 * TLS options whose stores are read ahead of each connection. Lettuce would read them on the I/O
 * thread.
 */
final class PreparedSsl extends SslOptions {
  private final SslOptions original;
  private volatile @Nullable SslContextBuilder prepared;

  PreparedSsl(SslOptions original) {
    super(original);
    this.original = original;
  }

  /** Reads the stores afresh, so that rotated certificates are picked up. Blocks. */
  void prepare() {
    try {
      SslContextBuilder builder = original.createSslContextBuilder();
      builder.build(); // Loads the JDK's own trust store.
      prepared = builder;
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      throw new RedisSetupException("The TLS key or trust store cannot be used: " + e, e);
    }
  }

  @Override
  public SslContextBuilder createSslContextBuilder() {
    return requireNonNull(prepared);
  }
}
