package dev.rekindle.internal.keys;

import static java.util.stream.Collectors.joining;

import dev.rekindle.internal.state.Forms;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes any key as a text that depends only on its state. {@link KeyReader} reads it back.
 *
 * <pre>
 * 42                   a scalar, so 42 and "42" are one key
 * [a,b]                a list or an array
 * {a,b}   {k|v}  {|}   a set; a map; the empty map. Sorted by their text.
 * (a,b)                several arguments
 * (com.shop.Sku|a,b)   any other object: its class and its state
 * \0  \e  \-           inside these: null; the empty string; a derived field
 * </pre>
 *
 * A backslash keeps a scalar from imitating this syntax.
 */
public final class KeyWriter {
  static final String SYNTAX = "\\,|()[]{}";
  static final String NULL = "\\0";
  static final String EMPTY = "\\e";
  static final String DERIVED = "\\-";
  static final int DEEPEST = 32;

  private KeyWriter() {}

  /**
   * Returns a key's text.
   *
   * @throws IllegalArgumentException if some part of the key has no stable text
   */
  public static String text(Object key) {
    Scalar<?> scalar = Scalar.of(key.getClass());
    if (scalar == null) {
      return part(key, 0);
    }
    String text = scalar.print(key);
    return !text.isEmpty() && "([{\\".indexOf(text.charAt(0)) >= 0 ? "\\" + text : text;
  }

  /** Returns the text of a key that is made of several arguments, or of none. */
  public static String arguments(@Nullable Object[] arguments) {
    return "(" + parts(Arrays.stream(arguments), 0).collect(joining(",")) + ")";
  }

  private static String part(@Nullable Object part, int depth) {
    if (part == null) {
      return NULL;
    } else if (ObjectState.DERIVED.equals(part)) {
      return DERIVED;
    }
    Class<?> type = part.getClass();
    if (depth > DEEPEST) {
      throw KeyShape.refusal(
          type, "it contains itself, or is nested more than " + DEEPEST + " levels deep");
    }
    return switch (KeyShape.of(type)) {
      case SCALAR -> escaped(Scalar.text(part));
      case ARRAY ->
          sequence(
              IntStream.range(0, Array.getLength(part)).mapToObj(i -> Array.get(part, i)), depth);
      case SEQUENCE -> sequence(((Collection<?>) part).stream(), depth);
      case SET -> sorted(parts(((Collection<?>) part).stream(), depth));
      case MAP -> map((Map<?, ?>) part, depth);
      case OPTIONAL -> named(type, ((Optional<?>) part).stream(), depth);
      case OBJECT -> object(part, depth);
    };
  }

  /** The JDK's classes here serve untyped keys only, as an equal one could not be read back. */
  private static String object(Object part, int depth) {
    return switch (part) {
      case Method method ->
          named(
              Method.class,
              Stream.of(method.getDeclaringClass(), method.getName(), method.getParameterTypes()),
              depth);
      case Calendar time when Forms.isJdk(time.getClass()) ->
          named(
              Calendar.class,
              Stream.of(time.getCalendarType(), time.toInstant(), time.getTimeZone()),
              depth);
      case TimeZone zone when TimeZone.getTimeZone(zone.getID()).equals(zone) ->
          named(TimeZone.class, Stream.of(zone.getID()), depth);
      case Map.Entry<?, ?> entry when Forms.isJdk(entry.getClass()) ->
          named(Map.Entry.class, Stream.of(entry.getKey(), entry.getValue()), depth);
      default -> {
        ObjectState state = ObjectState.of(part.getClass());
        yield named(state.type(), Arrays.stream(state.read(part)), depth);
      }
    };
  }

  private static Stream<String> parts(Stream<?> parts, int depth) {
    return parts.map(part -> part(part, depth + 1));
  }

  private static String sequence(Stream<?> elements, int depth) {
    return parts(elements, depth).collect(joining(",", "[", "]"));
  }

  private static String sorted(Stream<String> texts) {
    return texts.sorted().collect(joining(",", "{", "}"));
  }

  private static String map(Map<?, ?> map, int depth) {
    return map.isEmpty()
        ? "{|}"
        : sorted(
            map.entrySet().stream()
                .map(it -> part(it.getKey(), depth + 1) + "|" + part(it.getValue(), depth + 1)));
  }

  private static String named(Class<?> type, Stream<?> state, int depth) {
    return parts(state, depth).collect(joining(",", "(" + escaped(type.getName()) + "|", ")"));
  }

  private static String escaped(String text) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      escaped.append(SYNTAX.indexOf(next) < 0 ? "" : "\\").append(next);
    }
    return text.isEmpty() ? EMPTY : escaped.toString();
  }
}
