package dev.rekindle.internal.keys;

import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The kinds of things that a key is made of. */
enum KeyShape {
  SCALAR,
  ARRAY,
  OPTIONAL,
  SET,
  /** A list, or any other collection that is not a set. */
  SEQUENCE,
  MAP,
  /** Named by its class, and told apart by its {@link ObjectState}. */
  OBJECT;

  private static final ClassValue<KeyShape> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected KeyShape computeValue(Class<?> type) {
          if (Scalar.of(type) != null) {
            return SCALAR;
          } else if (type.isArray()) {
            return ARRAY;
          } else if (type == Optional.class) {
            return OPTIONAL;
          } else if (Set.class.isAssignableFrom(type)) {
            return SET;
          } else if (Collection.class.isAssignableFrom(type)) {
            return SEQUENCE;
          }
          return Map.class.isAssignableFrom(type) ? MAP : OBJECT;
        }
      };

  static KeyShape of(Class<?> type) {
    return BY_CLASS.get(type);
  }

  /** Finds a class without running any of its code. */
  static Class<?> load(String name, @Nullable ClassLoader loader) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException("a key names a class that is not there", e);
    }
  }

  static IllegalArgumentException refusal(Class<?> type, String reason) {
    return new IllegalArgumentException(
        type.getTypeName() + " cannot be part of a cache key: " + reason);
  }
}
