package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A reply with its nesting removed: numbers, nulls, and strings as the command's reader made them.
 */
public final class Reply {
  final ArrayList<@Nullable Object> items = new ArrayList<>();

  public static byte[] copy(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  public int size() {
    return items.size();
  }

  public @Nullable Object get(int index) {
    return items.get(index);
  }

  public long number(int index) {
    return ((Number) requireNonNull(items.get(index))).longValue();
  }

  /** Returns a whole number that some servers send as text. */
  long digits(int index) {
    return get(index) instanceof Number ? number(index) : Long.parseLong(text(index));
  }

  public byte[] bytes(int index) {
    return (byte[]) requireNonNull(items.get(index));
  }

  public String text(int index) {
    return new String(bytes(index), UTF_8);
  }

  /** Returns a text field of a map reply, or "" without one. */
  String field(String name) {
    for (int i = 0; i + 1 < size(); i++) {
      if (get(i) instanceof byte[] && text(i).equals(name)) {
        return text(i + 1);
      }
    }
    return "";
  }

  /** Returns a field of an {@code INFO} reply, or "" without one. */
  public String infoField(String name) {
    return text(0)
        .lines()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(name.length() + 1))
        .findFirst()
        .orElse("");
  }
}
