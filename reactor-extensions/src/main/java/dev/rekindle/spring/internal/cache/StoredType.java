package dev.rekindle.spring.internal.cache;

import dev.rekindle.Codec;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * A type of value that Spring keeps in caches. Its entries are marked with a hash of its name, in
 * place of a schema version, so that no other type's codec is given them.
 */
record StoredType(Type type, Codec<Object> codec) {
  static StoredType of(Type type) {
    return new StoredType(type, Codec.of(type));
  }

  int mark(int schemaVersion) {
    return (type.getTypeName().hashCode() + schemaVersion) & 0xFFFF;
  }

  /** The mark of entries from version 0.1, which types with one simple name share. */
  int unqualifiedMark(int schemaVersion) {
    return (type.getTypeName().replaceAll("\\w+[.$]|\\s", "").hashCode() + schemaVersion) & 0xFFFF;
  }

  /** Looks inside collections and maps. Other generic classes are taken on trust, as in Spring. */
  boolean admits(Object value) {
    return admits(ResolvableType.forType(type), value);
  }

  private static boolean admits(ResolvableType type, @Nullable Object value) {
    if (value == null || type.toClass() == Object.class) {
      return true;
    }
    return ClassUtils.isAssignableValue(type.toClass(), value)
        && switch (value) {
          case Collection<?> elements -> admitsAll(type.as(Iterable.class).getGeneric(), elements);
          case Map<?, ?> map ->
              admitsAll(type.asMap().getGeneric(0), map.keySet())
                  && admitsAll(type.asMap().getGeneric(1), map.values());
          default -> true;
        };
  }

  private static boolean admitsAll(ResolvableType type, Collection<?> values) {
    return values.stream().allMatch(value -> admits(type, value));
  }
}
