package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.transport.Reply;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An expiry event as Redis keeps it. Its id is the entry's stamp and key. */
public final class Event {
  private static final int STAMP_BYTES = 8;

  /** Names one delivery of an event, without holding its value. Compared by identity. */
  public static final class Receipt {
    /** The claim that a first delivery came in, and its place there. */
    final @Nullable Claim claim;

    final int place;
    private final Key key;
    private final long stamp;
    private final int attempt;

    private Receipt(Key key, long stamp, int attempt, @Nullable Claim claim, int place) {
      this.key = key;
      this.stamp = stamp;
      this.attempt = attempt;
      this.claim = claim;
      this.place = place;
    }

    byte[] id() {
      return Event.id(stamp, key);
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

  /** Creates the first delivery of an entry that was just claimed. */
  Event(Key key, Entry entry, Claim claim, int place) {
    this.receipt = new Receipt(key, entry.stamp(), 1, claim, place);
    this.reason = "";
    this.entry = entry;
  }

  /** Reads a pending event's record, as {@code lib/tiers.lua} packs it. */
  private Event(byte[] id, byte[] record) {
    ByteBuffer buffer = ByteBuffer.wrap(record);
    receipt = new Receipt(keyOf(id), ByteBuffer.wrap(id).getLong(), buffer.getInt(), null, 0);
    int reasonLength = Byte.toUnsignedInt(buffer.get());
    reason = new String(record, buffer.position(), reasonLength, UTF_8);
    entry = Entry.read(buffer.position(buffer.position() + reasonLength));
  }

  static byte[] id(long stamp, Key key) {
    return ByteBuffer.allocate(STAMP_BYTES + key.id.length).putLong(stamp).put(key.id).array();
  }

  static Key keyOf(byte[] id) {
    return new Key(Arrays.copyOfRange(id, STAMP_BYTES, id.length));
  }

  /** Returns the record of a pending event. */
  static byte[] record(int deliveries, byte[] entry) {
    return ByteBuffer.allocate(5 + entry.length)
        .putInt(deliveries)
        .put((byte) 0)
        .put(entry)
        .array();
  }

  /** Reads the ids and records that follow a reply's first two numbers. */
  static List<Event> readAll(Reply reply) {
    return IntStream.range(1, reply.size() / 2)
        .mapToObj(i -> new Event(reply.bytes(2 * i), reply.bytes(2 * i + 1)))
        .toList();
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
