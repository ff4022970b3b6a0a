package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.keys.KeyCodecs;

/**
 * Turns keys into the text after {@code name:} in Redis, and back. Two keys must have the same text
 * exactly when they are equal, on every JVM, and keys must be immutable.
 *
 * @param <K> the key type
 */
public interface KeyCodec<K> {

  /** Returns the key's text. */
  String encode(K key);

  /** Returns the key for a text that {@link #encode} made, and throws for any other. */
  K decode(String text);

  /**
   * Returns the default codec. It takes strings, numbers, dates and the JDK's other scalars, enums,
   * records, classes that have {@code equals}, and lists, sets, maps and optionals of these. The
   * type may be sealed or abstract, but no part of it may be as vague as {@code Object}.
   *
   * @throws IllegalArgumentException for any other type
   */
  static <K> KeyCodec<K> of(Class<K> type) {
    return KeyCodecs.forType(requireNonNull(type, "type"));
  }

  /** Returns the default codec for a generic type. */
  static <K> KeyCodec<K> of(TypeToken<K> type) {
    return KeyCodecs.forType(type.type());
  }
}
