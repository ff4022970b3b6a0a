package dev.rekindle;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;

/**
 * Names a generic key or value type: {@code new TypeToken<List<Product>>() {}}.
 *
 * @param <T> the type
 */
public abstract class TypeToken<T> {
  private final Type type;

  /** Captures the type argument of the anonymous subclass. */
  protected TypeToken() {
    if (!(getClass().getGenericSuperclass() instanceof ParameterizedType parent)
        || parent.getActualTypeArguments()[0] instanceof TypeVariable<?>) {
      throw new IllegalArgumentException(
          "a TypeToken needs a concrete type argument, as in new TypeToken<List<Product>>() {}");
    }
    this.type = parent.getActualTypeArguments()[0];
  }

  /** Returns the captured type. */
  public final Type type() {
    return type;
  }
}
