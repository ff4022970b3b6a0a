package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A command whose arguments are encoded as they are added, so that a batch is one buffer. */
public final class Command {
  /** An argument's tail of this size or more is not copied until it goes into Netty's buffer. */
  public static final int LARGE = 4096;

  private static final byte[] NONE = {};
  private static final int DEADLINE_DIGITS = 15;

  /** Bytes that belong at an offset of the encoded arguments. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Insert(int offset, byte[] bytes) {}

  final ProtocolKeyword type;
  final @Nullable Script script;
  Function<ByteBuffer, Object> reader = Reply::copy;
  int count;
  @Nullable Supplier<Mono<?>> preparation;
  @Nullable Command probe;
  List<Command> preludes = List.of();
  private boolean fenced;
  private List<Insert> inserts = List.of();
  private byte[] encoded;
  private int length;
  private int insertedBytes;

  /** Where the deadline's digits end, or zero if it has none. */
  private int deadlineEnd;

  Command(ProtocolKeyword type, @Nullable Script script, int capacity) {
    this.type = type;
    this.script = script;
    this.encoded = new byte[capacity];
  }

  public static Command of(String name, String... arguments) {
    Command command = new Command(CommandType.valueOf(name), null, 128);
    for (String argument : arguments) {
      command.add(argument);
    }
    return command;
  }

  public static Command mget(int capacity) {
    return new Command(CommandType.MGET, null, capacity);
  }

  public static Command script(Script script, int keys, int capacity) {
    return new Command(CommandType.EVALSHA, script, capacity).add(keys);
  }

  /**
   * Sets how the reply's strings are read. The buffer is Netty's, and valid only during the call.
   */
  public Command reading(Function<ByteBuffer, Object> reader) {
    this.reader = reader;
    return this;
  }

  /**
   * Adds the time, by Redis's clock, after which a script must refuse to run. It is filled in when
   * the command is sent, as it depends on the command's size.
   */
  public Command addDeadline() {
    add(new byte[DEADLINE_DIGITS]);
    deadlineEnd = length - 2;
    return this;
  }

  /**
   * Holds back the failure of this command, if its connection is lost, until its deadline has
   * passed. Whatever is written after that failure, by anyone, then cannot be overwritten by it.
   */
  public Command fenced() {
    fenced = true;
    return this;
  }

  /** Sets what must be done, on the loop, before a script that says UNOPENED is sent again. */
  public Command preparedBy(Supplier<Mono<?>> preparation) {
    this.preparation = preparation;
    return this;
  }

  /**
   * Sends a harmless write first, and this command only if that is not refused for lack of
   * replicas.
   */
  public Command probedBy(Command write) {
    probe = write;
    return this;
  }

  /**
   * Sends a command of the same slot just ahead of this one, and ignores its reply. This one must
   * find out what came of it. It is left out where the slot is being imported.
   */
  public Command precededBy(Command prelude) {
    preludes = preludes.isEmpty() ? new ArrayList<>() : preludes;
    preludes.add(prelude);
    return this;
  }

  boolean isFenced() {
    return fenced;
  }

  boolean hasDeadline() {
    return deadlineEnd > 0;
  }

  void setDeadline(long millis) {
    long rest = millis;
    for (int i = 1; i <= DEADLINE_DIGITS; i++, rest /= 10) {
      encoded[deadlineEnd - i] = (byte) ('0' + rest % 10);
    }
  }

  /** Returns the size of its arguments. */
  int bytes() {
    return length + insertedBytes;
  }

  public Command add(long number) {
    return add(Long.toString(number));
  }

  public Command add(String text) {
    return add(text.getBytes(UTF_8));
  }

  public Command add(byte[] bytes) {
    return add(NONE, bytes);
  }

  /** Adds one argument made of two parts. */
  public Command add(byte[] head, byte[] tail) {
    boolean large = tail.length >= LARGE;
    int room = head.length + (large ? 0 : tail.length) + 16;
    if (encoded.length - length < room) {
      encoded =
          Arrays.copyOf(
              encoded, Math.max(length + room + 512, encoded.length + encoded.length / 2));
    }
    encoded[length++] = '$';
    appendDigits(head.length + tail.length);
    endLine();
    append(head);
    if (large) {
      inserts = inserts.isEmpty() ? new ArrayList<>() : inserts;
      inserts.add(new Insert(length, tail));
      insertedBytes += tail.length;
    } else {
      append(tail);
    }
    endLine();
    count++;
    return this;
  }

  private void appendDigits(int number) {
    if (number >= 10) {
      appendDigits(number / 10);
    }
    encoded[length++] = (byte) ('0' + number % 10);
  }

  private void append(byte[] bytes) {
    System.arraycopy(bytes, 0, encoded, length, bytes.length);
    length += bytes.length;
  }

  private void endLine() {
    encoded[length++] = '\r';
    encoded[length++] = '\n';
  }

  void writeTo(ByteBuf buffer) {
    buffer.ensureWritable(bytes());
    int from = 0;
    for (Insert insert : inserts) {
      buffer.writeBytes(encoded, from, insert.offset - from).writeBytes(insert.bytes);
      from = insert.offset;
    }
    buffer.writeBytes(encoded, from, length - from);
  }
}
