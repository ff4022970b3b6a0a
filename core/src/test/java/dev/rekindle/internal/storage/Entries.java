package dev.rekindle.internal.storage;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Makes entries for the tests of other packages. */
public final class Entries {
  private Entries() {}

  /** Returns what a key holds that has one header of each kind given, all written at time 0. */
  public static Entry withHeaders(String kinds, long stamp, long lifetime) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    kinds
        .chars()
        .forEach(kind -> bytes.writeBytes(Entry.header(0, (char) kind, stamp, lifetime, 0)));
    return Entry.read(ByteBuffer.wrap(bytes.toByteArray()));
  }
}
