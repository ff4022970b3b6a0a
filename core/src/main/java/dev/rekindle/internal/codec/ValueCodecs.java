package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import java.lang.reflect.Type;
import java.util.function.Function;

/** The default value codecs. */
public final class ValueCodecs {
  private ValueCodecs() {}

  private record Functions<V>(Function<V, byte[]> encoder, Function<byte[], V> decoder)
      implements Codec<V> {
    @Override
    public byte[] encode(V value) {
      return encoder.apply(value);
    }

    @Override
    public V decode(byte[] bytes) {
      return decoder.apply(bytes);
    }
  }

  @SuppressWarnings("unchecked") // The caller vouches that the type is V.
  public static <V> Codec<V> forType(Type type) {
    if (type.equals(String.class)) {
      return (Codec<V>) new Functions<>(Text::encode, Text::decode);
    }
    if (type.equals(byte[].class)) {
      return (Codec<V>) new Functions<byte[]>(bytes -> bytes, bytes -> bytes);
    }
    return JsonCodec.standard(type);
  }
}
