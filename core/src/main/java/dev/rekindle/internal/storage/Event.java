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

  /** The size of a note without a dead letter's part. {@code lib/group.lua} has its fields. */
  private static final int NOTE_BYTES = 16;

  private static final int MAX_REASON_BYTES = 255;
  private static final int MAX_MESSAGE_BYTES = 2048;

  /** Names one delivery of an event, without holding its value. Compared by identity. */
  public static final class Receipt {
    /** The claim that a first delivery came in, and its place there. */
    final @Nullable Claim claim;

    final int place;
    final int delivery;
    private final Key key;
    private final long stamp;
    private final int attempt;

    private Receipt(
        Key key, long stamp, int delivery, int attempt, @Nullable Claim claim, int place) {
      this.key = key;
      this.stamp = stamp;
      this.delivery = delivery;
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

    public boolean isFirst() {
      return delivery == 1;
    }

    public int attempt() {
      return attempt;
    }
  }

  private final Receipt receipt;
  private final Entry entry;
  private int lapses;
  private String reason = "";
  private String message = "";

  /** Creates the first delivery of an entry that was just claimed. */
  Event(Key key, Entry entry, @Nullable Claim claim, int place) {
    this.receipt = new Receipt(key, entry.stamp(), 1, 1, claim, place);
    this.entry = entry;
  }

  private Event(byte[] id, byte[] note, byte[] raw) {
    ByteBuffer fields = ByteBuffer.wrap(note);
    long stamp = ByteBuffer.wrap(id).getLong();
    receipt = new Receipt(keyOf(id), stamp, fields.getInt(), fields.getInt(), null, 0);
    lapses = Byte.toUnsignedInt(fields.get());
    entry = Entry.read(ByteBuffer.wrap(raw));
    if (note.length > NOTE_BYTES) {
      int messageAt = NOTE_BYTES + 1 + Byte.toUnsignedInt(note[NOTE_BYTES]);
      reason = new String(note, NOTE_BYTES + 1, messageAt - NOTE_BYTES - 1, UTF_8);
      message = new String(note, messageAt, note.length - messageAt, UTF_8);
    }
  }

  static byte[] id(long stamp, Key key) {
    return ByteBuffer.allocate(STAMP_BYTES + key.id.length).putLong(stamp).put(key.id).array();
  }

  static Key keyOf(byte[] id) {
    return new Key(Arrays.copyOfRange(id, STAMP_BYTES, id.length));
  }

  /** Returns the note of an event whose every delivery was an attempt. */
  static byte[] note(int attempts, boolean held, byte[] why) {
    return ByteBuffer.allocate(NOTE_BYTES + why.length)
        .putInt(attempts)
        .putInt(attempts)
        .putShort((short) (held ? 1 : 0))
        .put(NOTE_BYTES, why)
        .array();
  }

  /** Returns a dead letter's part of a note. */
  static byte[] why(String reason, String message) {
    byte[] first = start(reason, MAX_REASON_BYTES);
    byte[] second = start(message, MAX_MESSAGE_BYTES);
    return ByteBuffer.allocate(1 + first.length + second.length)
        .put((byte) first.length)
        .put(first)
        .put(second)
        .array();
  }

  /** Cuts between characters. */
  private static byte[] start(String text, int mostBytes) {
    byte[] bytes = text.getBytes(UTF_8);
    int end = Math.min(bytes.length, mostBytes);
    while (end < bytes.length && (bytes[end] & 0xC0) == 0x80) {
      end--;
    }
    return Arrays.copyOf(bytes, end);
  }

  /** Reads the ids, notes and entries with which a reply ends. */
  static List<Event> readAll(Reply reply, int from) {
    return IntStream.iterate(from, at -> at < reply.size(), at -> at + 3)
        .mapToObj(at -> new Event(reply.bytes(at), reply.bytes(at + 1), reply.bytes(at + 2)))
        .toList();
  }

  public Receipt receipt() {
    return receipt;
  }

  /** Returns how many deliveries in a row before this one ended in silence. */
  public int lapses() {
    return lapses;
  }

  public String reason() {
    return reason;
  }

  public String message() {
    return message;
  }

  public Entry entry() {
    return entry;
  }
}
