package dev.rekindle.spring.internal.cache;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.rekindle.KeyCodec;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Writes Spring's untyped keys as text that is the same on every JVM.
 *
 * <p>A scalar is written as core writes it, so {@code 42} and {@code "42"} are one key, as in
 * Spring Data Redis. Anything else starts with a bracket: {@code (a,b)} for several arguments,
 * {@code [a,b]} for a list, <code>{a,b}</code> for a set or map and {@code (Name|a,b)} for a
 * record. Scalars are escaped so that they cannot imitate these. A long text is replaced by its
 * digest.
 */
final class KeyText {
  /** At three bytes a character, this stays within core's limit on keys. */
  private static final int LONGEST = 1024;

  private static final Pattern SYNTAX = Pattern.compile("[\\\\,|()\\[\\]{}]");

  /** Value classes whose {@code toString} says all that their {@code equals} compares. */
  private static final Pattern PRINTABLE =
      Pattern.compile(
          "java\\.time\\.\\w+|java\\.util\\.(Locale|Currency)|java\\.net\\.URI|java\\.lang\\.Class"
              + "|java\\.sql\\.Timestamp|org\\.bson\\.types\\.ObjectId"
              + "|org\\.springframework\\.data\\.domain\\.(PageRequest|Sort)");

  private record Writer(boolean scalar, Function<Object, String> text) {}

  private static final ClassValue<Writer> WRITERS =
      new ClassValue<>() {
        @Override
        protected Writer computeValue(Class<?> type) {
          Function<Object, String> structure = structure(type);
          return structure == null ? new Writer(true, scalar(type)) : new Writer(false, structure);
        }
      };

  private KeyText() {}

  static String of(Object key) {
    Writer writer = WRITERS.get(key.getClass());
    String text = writer.text().apply(key);
    if (text.length() > LONGEST) {
      return digest((writer.scalar() ? "\\" : "") + text);
    }
    boolean imitates = writer.scalar() && !text.isEmpty() && "([{\\".indexOf(text.charAt(0)) >= 0;
    return imitates ? "\\" + text : text;
  }

  private static String digest(String text) {
    ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
    chars.asCharBuffer().put(text);
    try {
      return "\\#"
          + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(chars.array()));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  private static String part(@Nullable Object part) {
    if (part == null) {
      return "\\0";
    }
    Writer writer = WRITERS.get(part.getClass());
    String text = writer.text().apply(part);
    if (!writer.scalar()) {
      return text;
    }
    return text.isEmpty() ? "\\e" : SYNTAX.matcher(text).replaceAll("\\\\$0");
  }

  private static String list(String open, Stream<?> parts, String close) {
    return parts.map(KeyText::part).collect(joining(",", open, close));
  }

  private static String set(Collection<?> parts) {
    return parts.stream().map(KeyText::part).sorted().collect(joining(",", "{", "}"));
  }

  private static @Nullable Function<Object, String> structure(Class<?> type) {
    if (type == SimpleKey.class) {
      // It has no accessor, and its toString would make ("a, b") and ("a", "b") one key.
      Field params = requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));
      ReflectionUtils.makeAccessible(params);
      return key -> list("(", elements(ReflectionUtils.getField(params, key)), ")");
    } else if (type.isArray()) {
      return key -> list("[", elements(key), "]");
    } else if (List.class.isAssignableFrom(type)) {
      return key -> list("[", ((List<?>) key).stream(), "]");
    } else if (type == Optional.class) {
      return key -> list("[", ((Optional<?>) key).stream(), "]");
    } else if (Set.class.isAssignableFrom(type)) {
      return key -> set((Set<?>) key);
    } else if (Map.class.isAssignableFrom(type)) {
      return key ->
          set(
              ((Map<?, ?>) key)
                  .entrySet().stream().map(e -> Arrays.asList(e.getKey(), e.getValue())).toList());
    } else if (type.isRecord()) {
      List<Method> accessors =
          Arrays.stream(type.getRecordComponents()).map(RecordComponent::getAccessor).toList();
      accessors.forEach(ReflectionUtils::makeAccessible);
      String name = type.getName().substring(type.getName().lastIndexOf('.') + 1);
      String open = "(" + name + "|";
      return key ->
          list(open, accessors.stream().map(get -> ReflectionUtils.invokeMethod(get, key)), ")");
    }
    return null;
  }

  private static Stream<?> elements(@Nullable Object array) {
    return Arrays.stream(ObjectUtils.toObjectArray(array));
  }

  @SuppressWarnings({"unchecked", "JavaUtilDate"}) // The codec meets only keys of its own class.
  private static Function<Object, String> scalar(Class<?> type) {
    if (Enum.class.isAssignableFrom(type)) {
      return key -> ((Enum<?>) key).name();
    } else if (PRINTABLE.matcher(type.getName()).matches()) {
      return Object::toString;
    } else if (Date.class.isAssignableFrom(type)) {
      return key -> Long.toString(((Date) key).getTime());
    }
    try {
      return KeyCodec.of((Class<Object>) type)::encode;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "a cache key of type "
              + type.getName()
              + " has no stable text: make it a record, or choose its identifying parts, as in"
              + " key = \"#user.id\" or key = \"{#user.tenant, #user.id}\"",
          e);
    }
  }
}
