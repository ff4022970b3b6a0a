package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** An expiry event as Redis keeps it: its id is the entry's stamp and key. */
public final class Event {
  private static final int STAMP_BYTES = 8;

  /** Names one delivery of an event, without holding its value. Compared by identity. */
  public static final class Receipt {
    final byte[] id;
    private final Key key;
    private final int attempt;

    private Receipt(byte[] id, int attempt) {
      this.id = id;
      this.key = new Key(Arrays.copyOfRange(id, STAMP_BYTES, id.length));
      this.attempt = attempt;
    }

    public Key key() {
      return key;
    }

    public int attempt() {
      return attempt;
    }
  }

  private final Receipt receipt;
  private final String reason;
  private final Entry entry;

  /** Reads a record as {@code lib/tiers.lua} packs it. */
  Event(byte[] id, byte[] record) {
    ByteBuffer buffer = ByteBuffer.wrap(record);
    receipt = new Receipt(id, buffer.getInt());
    int reasonLength = Byte.toUnsignedInt(buffer.get());
    reason = reasonLength == 0 ? "" : new String(record, buffer.position(), reasonLength, UTF_8);
    entry = Entry.read(buffer.position(buffer.position() + reasonLength));
  }

  public Receipt receipt() {
    return receipt;
  }

  public String reason() {
    return reason;
  }

  public Entry entry() {
    return entry;
  }
}
