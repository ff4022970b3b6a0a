package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import java.lang.reflect.Type;
import java.util.function.Function;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

/** The default value codecs. */
public final class ValueCodecs {
  private ValueCodecs() {}

  /** Holds the mapper, so that it is built only when JSON is used. */
  private static final class Json {
    static final JsonMapper MAPPER =
        JsonMapper.builder(
                JsonFactory.builder()
                    // The cache's own limit on a value's size applies instead.
                    .streamReadConstraints(
                        StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .maxNameLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            // Allows nothing, so no class is ever chosen by a name in stored data.
            .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder().build())
            // A date must come back in the zone that it was stored in.
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .build();
  }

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
    return json(Json.MAPPER, type);
  }

  public static <V> Codec<V> json(ObjectMapper mapper, Type type) {
    JavaType javaType = mapper.constructType(type);
    ObjectWriter writer = mapper.writerFor(javaType);
    ObjectReader reader = mapper.readerFor(javaType);
    return new Functions<V>(writer::writeValueAsBytes, reader::readValue);
  }
}
