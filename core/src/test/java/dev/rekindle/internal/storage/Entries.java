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
        .forEach(kind -> bytes.writeBytes(start(0, (char) kind, stamp, lifetime, 0, null)));
    return Entry.read(ByteBuffer.wrap(bytes.toByteArray()));
  }

  /** Returns an event that belongs to no claim. */
  public static Event event(byte[] key, int valueBytes) {
    Entry entry = withHeaders("V", 2, 0);
    entry.payload = new byte[valueBytes];
    return new Event(new Key(key), entry, null, 0);
  }

  /** Returns a header, with the tags that follow it. */
  static byte[] start(long written, char kind, long stamp, long lifetime, int schema, byte[] tags) {
    byte[] body = Entry.bodyStart(kind, stamp, lifetime, 0, schema, 0, tags);
    ByteBuffer header = ByteBuffer.allocate(13 + body.length).put((byte) 0xFA);
    return Entry.putSixBytes(Entry.putSixBytes(header, written), 1).put(body).array();
  }
}
