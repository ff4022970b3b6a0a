package dev.rekindle.internal.codec;

import dev.rekindle.KeyCodec;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record as its components joined by {@code :}. Inside a component, {@code :} and {@code
 * \} get a backslash before them; a null component is {@code \0}.
 */
final class RecordKeys {
  private static final String NULL = "\\0";

  private final Constructor<?> constructor;
  private final List<Method> accessors = new ArrayList<>();
  private final List<KeyCodec<Object>> codecs = new ArrayList<>();

  @SuppressWarnings("unchecked") // Each codec only meets the values of its own component.
  RecordKeys(Class<?> type, Function<Class<?>, KeyCodec<?>> codecFor) {
    for (RecordComponent component : type.getRecordComponents()) {
      codecs.add((KeyCodec<Object>) codecFor.apply(component.getType()));
      Method accessor = component.getAccessor();
      accessor.setAccessible(true);
      accessors.add(accessor);
    }
    try {
      constructor =
          type.getDeclaredConstructor(
              accessors.stream().map(Method::getReturnType).toArray(Class<?>[]::new));
    } catch (NoSuchMethodException e) {
      throw new IllegalArgumentException(type.getName() + " has no canonical constructor", e);
    }
    constructor.setAccessible(true);
  }

  String print(Object key) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < accessors.size(); i++) {
      Object component;
      try {
        component = accessors.get(i).invoke(key);
      } catch (ReflectiveOperationException e) {
        throw new IllegalArgumentException("cannot read " + accessors.get(i), e);
      }
      text.append(i == 0 ? "" : ":")
          .append(
              component == null
                  ? NULL
                  : codecs.get(i).encode(component).replace("\\", "\\\\").replace(":", "\\:"));
    }
    return text.toString();
  }

  Object parse(String text) {
    @Nullable Object[] components = new Object[codecs.size()];
    int at = 0;
    for (int i = 0; i < components.length; i++, at++) {
      boolean isNull = text.startsWith(NULL, at);
      StringBuilder part = new StringBuilder();
      for (; at < text.length() && text.charAt(at) != ':'; at++) {
        part.append(text.charAt(text.charAt(at) == '\\' ? ++at : at));
      }
      components[i] = isNull ? null : codecs.get(i).decode(part.toString());
    }
    try {
      return constructor.newInstance(components);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("rejected by " + constructor, e);
    }
  }
}
