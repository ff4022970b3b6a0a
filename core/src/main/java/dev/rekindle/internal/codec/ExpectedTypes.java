package dev.rekindle.internal.codec;

import static dev.rekindle.internal.state.Declaration.TYPES;

import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.FieldForm;
import dev.rekindle.internal.state.Form;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import tools.jackson.databind.JavaType;

/** The types that the {@link PortableFormat} expects inside an object. Thread-safe. */
final class ExpectedTypes {
  static final JavaType ANY = TYPES.constructType(Object.class);

  private record Place(JavaType expected, FieldForm actual) {}

  private final Map<Place, List<JavaType>> fields = new ConcurrentHashMap<>();

  /** Returns the class of the objects that need no name where this type is expected. */
  static Class<?> classOf(JavaType type) {
    Class<?> raw = type.getRawClass();
    return raw.isPrimitive() ? MethodType.methodType(raw).wrap().returnType() : raw;
  }

  /** Returns the types of an object's fields. */
  List<JavaType> ofFields(JavaType expected, FieldForm actual) {
    return fields.computeIfAbsent(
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
  static List<JavaType> ofItems(JavaType expected, Form.Composite form) {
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
   * an unmodifiable list, holds a container of its own type; anything else holds its elements.
   */
  static JavaType ofOpaqueItem(JavaType owner, JavaType element, Form form) {
    return form instanceof Form.Composite ? owner : element;
  }
}
