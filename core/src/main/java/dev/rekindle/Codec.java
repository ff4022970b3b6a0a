package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.codec.DefaultCodec;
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

  /** Returns the bytes to store. Rekindle copies them. */
  byte[] encode(V value);

  /** Returns the value for bytes that {@link #encode} made. The codec may keep the array. */
  V decode(byte[] bytes);

  /**
   * Returns the default codec. It stores a {@code String} or {@code byte[]} as it is. Of anything
   * else it stores the state: every field and the actual class, with no need for annotations or
   * {@code Serializable}. What it cannot keep whole, it refuses with a {@link CodecException}.
   *
   * <p>Its bytes suit the cache that uses it, also from inside a codec of yours. Those of an {@link
   * ExpiringCache} last. Any others can be read only while the classes keep their fields.
   *
   * @see Rekindle.Builder#allowPackages
   * @see Rekindle.Builder#defaultCodec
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
    return new DefaultCodec<>(requireNonNull(type, "type"));
  }

  /**
   * Returns a codec of plain JSON, for a type which must be {@code V}; a {@code String} or {@code
   * byte[]} is stored as it is. Other programs can read it, but it keeps only what Jackson shows of
   * the declared type.
   */
  static <V> Codec<V> json(Type type) {
    return ValueCodecs.json(requireNonNull(type, "type"));
  }

  /** Returns a JSON codec on your own mapper, for a type which must be {@code V}. */
  static <V> Codec<V> json(ObjectMapper mapper, Type type) {
    return JsonCodec.on(requireNonNull(mapper, "mapper"), requireNonNull(type, "type"));
  }
}
