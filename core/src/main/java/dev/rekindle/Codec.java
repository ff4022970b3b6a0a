package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.codec.JsonCodec;
import dev.rekindle.internal.codec.ValueCodecs;
import java.lang.reflect.Type;
import tools.jackson.databind.ObjectMapper;

/**
 * Turns values into bytes and back. A codec must be thread-safe and must not block. If {@code
 * decode} throws, an ordinary cache counts a miss and the next load replaces the entry.
 *
 * @param <V> the value type
 */
public interface Codec<V> {

  /** Returns the bytes to store. Rekindle does not change them. */
  byte[] encode(V value);

  /** Returns the value for bytes that {@link #encode} made. The codec may keep the array. */
  V decode(byte[] bytes);

  /**
   * Returns the default codec: {@code String} and {@code byte[]} as they are, JSON for the rest.
   */
  static <V> Codec<V> of(Class<V> type) {
    return of((Type) type);
  }

  /** Returns the default codec for a generic type. */
  static <V> Codec<V> of(TypeToken<V> type) {
    return of(type.type());
  }

  /** Returns the default codec for a type found by reflection, which must be {@code V}. */
  static <V> Codec<V> of(Type type) {
    return ValueCodecs.forType(requireNonNull(type, "type"));
  }

  /** Returns a JSON codec on your own mapper, for a type which must be {@code V}. */
  static <V> Codec<V> json(ObjectMapper mapper, Type type) {
    return JsonCodec.on(requireNonNull(mapper, "mapper"), requireNonNull(type, "type"));
  }
}
