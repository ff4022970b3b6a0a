package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;

/** A Lua script and its SHA-1. Compared by identity. */
public final class Script {
  final byte[] source;
  final byte[] digest;

  public Script(String source) {
    this.source = source.getBytes(UTF_8);
    this.digest = Base16.digest(this.source).getBytes(US_ASCII);
  }
}
