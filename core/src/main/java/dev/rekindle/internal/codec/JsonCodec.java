package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

/** Values as JSON. */
public final class JsonCodec<V> implements Codec<V> {
  private final ObjectWriter writer;
  private final ObjectReader reader;
  private final boolean standard;

  private JsonCodec(ObjectMapper mapper, Type type, boolean standard) {
    JavaType javaType = mapper.constructType(type);
    this.writer = mapper.writerFor(javaType);
    this.reader = mapper.readerFor(javaType);
    this.standard = standard;
  }

  /** Returns a codec that does just what the user's mapper does. */
  public static <V> Codec<V> on(ObjectMapper mapper, Type type) {
    return new JsonCodec<>(mapper, type, false);
  }

  /**
   * Returns the default codec. Each has its own mapper, whose lock the I/O thread then shares with
   * no other.
   */
  static <V> Codec<V> standard(Type type) {
    return new JsonCodec<>(mapper().annotationIntrospector(new WholeRecords()).build(), type, true);
  }

  /**
   * Returns the codec for a cache that cannot reload its values, and so reads older shapes as best
   * it can.
   */
  public static <V> Codec<V> forData(Codec<V> codec) {
    return codec instanceof JsonCodec<V> json && json.standard
        ? on(mapper().build(), json.reader.getValueType())
        : codec;
  }

  private static JsonMapper.Builder mapper() {
    StreamReadConstraints leftToMaxValueBytes =
        StreamReadConstraints.builder()
            .maxStringLength(Integer.MAX_VALUE)
            .maxNameLength(Integer.MAX_VALUE)
            .build();
    return JsonMapper.builder(
            JsonFactory.builder()
                .streamReadConstraints(leftToMaxValueBytes)
                // The default pool is a queue that all threads share.
                .recyclerPool(JsonRecyclerPools.threadLocalPool())
                .build())
        .addModule(new DirectConstructors())
        // Allows nothing, so no class is ever chosen by a name in stored data.
        .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder().build())
        // A date must come back in the zone that it was stored in.
        .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
        .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID);
  }

  @Override
  public byte[] encode(V value) {
    return writer.writeValueAsBytes(value);
  }

  @Override
  public V decode(byte[] bytes) {
    return reader.readValue(bytes);
  }

  /**
   * Requires every component of a record, so that a copy written before one was added or renamed is
   * reloaded rather than served with a null. A record with Jackson's annotations may leave
   * components out on purpose.
   */
  private static final class WholeRecords extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public @Nullable Boolean hasRequiredMarker(MapperConfig<?> config, AnnotatedMember member) {
      Class<?> owner = member.getDeclaringClass();
      boolean plainRecord =
          owner.isRecord()
              && Stream.<AnnotatedElement[]>of(
                      new Class<?>[] {owner},
                      owner.getInterfaces(),
                      owner.getDeclaredFields(),
                      owner.getDeclaredMethods())
                  .flatMap(Arrays::stream)
                  .flatMap(element -> Arrays.stream(element.getAnnotations()))
                  .map(annotation -> annotation.annotationType().getName())
                  .noneMatch(name ->
                      name.contains(".jackson.")
                          && !name.matches(".*Json(SubTypes|TypeInfo|TypeName)"));
      return plainRecord ? Boolean.TRUE : super.hasRequiredMarker(config, member);
    }
  }
}
