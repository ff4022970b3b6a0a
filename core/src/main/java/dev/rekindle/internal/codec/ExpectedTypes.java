package dev.rekindle.internal.codec;

import static dev.rekindle.internal.state.Declaration.TYPES;

import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JavaType;

/** The types that the {@link PortableFormat} expects inside an object. Thread-safe. */
final class ExpectedTypes {
  static final JavaType ANY = TYPES.constructType(Object.class);

  private static final ClassValue<Class<?>> BOXES =
      new ClassValue<>() {
        @Override
        protected Class<?> computeValue(Class<?> primitive) {
          return MethodType.methodType(primitive).wrap().returnType();
        }
      };

  private record Place(JavaType expected, Form actual) {}

  private final Map<Place, List<JavaType>> inside = new ConcurrentHashMap<>();

  /** Returns the class of the objects that need no name where this type is expected. */
  static Class<?> classOf(JavaType type) {
    Class<?> raw = type.getRawClass();
    return raw.isPrimitive() ? BOXES.get(raw) : raw;
  }

  /** Returns the value, if it may stand where this type is declared. */
  static @Nullable Object checked(@Nullable Object value, JavaType declared) {
    if (value != null && !classOf(declared).isInstance(value)) {
      throw new ValueRefusal(
          "a %s stands where a %s is declared"
              .formatted(value.getClass().getName(), declared.getRawClass().getName()));
    }
    return value;
  }

  /** Returns the types of an object's fields. */
  List<JavaType> ofFields(JavaType expected, FieldForm actual) {
    return inside.computeIfAbsent(
        new Place(expected, actual),
        _ -> {
          JavaType owner = narrowed(expected, actual.type());
          return actual.fields().stream().map(field -> Declaration.typeOf(field, owner)).toList();
        });
  }

  private static JavaType narrowed(JavaType expected, Class<?> actual) {
    try {
      return TYPES.constructSpecializedType(expected, actual);
    } catch (IllegalArgumentException e) {
      return TYPES.constructType(actual);
    }
  }

  /** Returns the types that a container's items have in turn: one, or a key's and a value's. */
  List<JavaType> ofItems(JavaType expected, Form.Composite form) {
    return inside.computeIfAbsent(new Place(expected, form), _ -> findItems(expected, form));
  }

  private static List<JavaType> findItems(JavaType expected, Form.Composite form) {
    if (expected.isArrayType()) {
      return List.of(expected.getContentType());
    }
    List<JavaType> types =
        Stream.of(Map.class, Map.Entry.class, Iterable.class, Optional.class)
            .map(kind -> List.of(expected.findTypeParameters(kind)))
            .filter(parameters -> !parameters.isEmpty())
            .findFirst()
            .orElse(List.of(ANY));
    boolean pairs = form.layout() == Form.Layout.MAP || form.layout() == Form.Layout.ORDERED_MAP;
    return pairs ? types : List.of(types.getLast());
  }

  /**
   * Returns what is expected of an item of a serialized object, given its form. A wrapper, such as
   * an unmodifiable list, holds a container of its own type; anything else holds its elements. That
   * is a guess, so neither such an item nor its own items are {@link #checked}.
   */
  static JavaType ofOpaqueItem(JavaType owner, JavaType element, Form form) {
    return form instanceof Form.Composite ? owner : element;
  }
}
