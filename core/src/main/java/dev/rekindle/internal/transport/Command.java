package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.protocol.CommandType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A command whose arguments are encoded as they are added, so that a batch is one buffer. */
public final class Command {
  private static final byte[] NONE = {};

  final CommandType type;
  final @Nullable Script script;
  Function<ByteBuffer, Object> reader = Reply::copy;
  byte[] encoded;
  int length;
  int count;

  private Command(CommandType type, @Nullable Script script, int capacity) {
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

  public Command add(long number) {
    return add(Long.toString(number).getBytes(US_ASCII));
  }

  public Command add(String text) {
    return add(text.getBytes(UTF_8));
  }

  public Command add(byte[] bytes) {
    return add(bytes, NONE);
  }

  /** Adds one argument made of two parts. */
  public Command add(byte[] head, byte[] tail) {
    int size = head.length + tail.length;
    if (encoded.length - length < size + 16) {
      encoded =
          Arrays.copyOf(
              encoded, Math.max(length + size + 512, encoded.length + encoded.length / 2));
    }
    byte[] out = encoded;
    int at = length;
    out[at++] = '$';
    for (int rest = size; rest >= 10; rest /= 10) {
      at++;
    }
    int digit = at++;
    int rest = size;
    do {
      out[digit--] = (byte) ('0' + rest % 10);
      rest /= 10;
    } while (rest > 0);
    out[at++] = '\r';
    out[at++] = '\n';
    System.arraycopy(head, 0, out, at, head.length);
    System.arraycopy(tail, 0, out, at + head.length, tail.length);
    at += size;
    out[at++] = '\r';
    out[at++] = '\n';
    length = at;
    count++;
    return this;
  }
}
