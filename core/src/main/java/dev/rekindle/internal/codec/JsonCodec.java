package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.Forms;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

/** Values as the JSON that Jackson makes of them. */
public final class JsonCodec<V> implements PayloadCodec<V> {
  private final ObjectWriter writer;
  private final ObjectReader reader;

  /** Whether the mapper is Rekindle's. */
  final boolean standard;

  /** The mapper that looks for beans' missing properties, which Jackson cannot require. */
  private final @Nullable ObjectMapper inspector;

  private JsonCodec(ObjectMapper mapper, Type type, boolean standard, boolean inspects) {
    JavaType javaType = mapper.constructType(type);
    this.writer = mapper.writerFor(javaType);
    this.reader = mapper.readerFor(javaType);
    this.standard = standard;
    this.inspector = inspects ? mapper : null;
  }

  /** Returns a codec that does just what the user's mapper does. */
  public static <V> Codec<V> on(ObjectMapper mapper, Type type) {
    return new JsonCodec<>(mapper, type, false, false);
  }

  /**
   * Returns a codec with a mapper of its own, whose lock it then shares with no other.
   *
   * @param data whether a missing property gets its default, rather than being an error
   */
  static <V> JsonCodec<V> standard(Type type, boolean data) {
    if (data) {
      return new JsonCodec<>(
          mapper().disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES).build(),
          type,
          true,
          false);
    }
    boolean hasBeans =
        new Declaration(type)
            .reached().stream()
                .anyMatch(c ->
                    !Forms.isJdk(c)
                        && !c.isRecord()
                        && !c.isEnum()
                        && !c.isInterface()
                        && !c.isArray());
    return new JsonCodec<>(
        mapper().annotationIntrospector(new WholeRecords()).build(), type, true, hasBeans);
  }

  Type type() {
    return reader.getValueType();
  }

  static JsonFactory factory(int maxDepth) {
    return JsonFactory.builder()
        // Lengths are left to maxValueBytes.
        .streamReadConstraints(
            StreamReadConstraints.builder()
                .maxStringLength(Integer.MAX_VALUE)
                .maxNameLength(Integer.MAX_VALUE)
                .maxNestingDepth(maxDepth)
                .build())
        .streamWriteConstraints(StreamWriteConstraints.builder().maxNestingDepth(maxDepth).build())
        // A pool for each thread would be of no use to virtual threads.
        // The Jackson that Spring Boot brings has no hybrid pool.
        .recyclerPool(JsonRecyclerPools.sharedConcurrentDequePool())
        .build();
  }

  private static JsonMapper.Builder mapper() {
    return JsonMapper.builder(factory(StreamReadConstraints.DEFAULT_MAX_DEPTH))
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
    V value = reader.readValue(bytes);
    if (inspector == null) {
      return value;
    }
    byte[] today = encode(value);
    if (!Arrays.equals(bytes, today)
        && !covers(inspector.readTree(bytes), inspector.readTree(today))) {
      throw new ValueRefusal("it lacks a property that its class now has");
    }
    return value;
  }

  /** Returns whether the stored JSON has every property that would be written today. */
  private static boolean covers(JsonNode stored, JsonNode current) {
    if (current.isArray()) {
      // A set's elements can be in another order.
      return IntStream.range(0, Math.min(stored.size(), current.size()))
          .allMatch(i ->
              covers(stored.path(i), current.get(i))
                  || stored.valueStream().anyMatch(other -> covers(other, current.get(i))));
    }
    return current
        .propertyStream()
        .allMatch(property ->
            stored.has(property.getKey())
                && covers(stored.get(property.getKey()), property.getValue()));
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
