package dev.rekindle.spring.internal.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** How a method delivers its result, and the type of what is cached for it. */
final class ReturnType {
  private static final int DEEPEST = 12;

  /** Null for a blocking method. */
  final @Nullable ReactiveAdapter adapter;

  final boolean isMany;
  final boolean isOptional;
  final boolean isFuture;
  private final List<ResolvableType> declarations;

  /** Takes the method as the target implements it and as it was called: either can be generic. */
  ReturnType(Method implemented, Method called, Class<?> targetClass) {
    Class<?> raw = implemented.getReturnType();
    this.adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw);
    this.isMany = adapter != null && adapter.isMultiValue();
    this.isOptional = raw == Optional.class;
    this.isFuture = CompletionStage.class.isAssignableFrom(raw);
    this.declarations =
        List.of(
            ResolvableType.forMethodReturnType(implemented, targetClass),
            ResolvableType.forMethodReturnType(called));
  }

  Type valueType() {
    for (ResolvableType declared : declarations) {
      ResolvableType value =
          concrete(adapter != null || isOptional ? declared.getGeneric() : declared, 0);
      if (value != null) {
        return (isMany ? ResolvableType.forClassWithGenerics(List.class, value) : value).getType();
      }
    }
    throw new IllegalStateException(
        "values are decoded as the return type, but "
            + declarations.get(0)
            + " is not concrete throughout: declare one, or declare the cache as a ReactiveCache bean");
  }

  /**
   * Replaces type variables and wildcards, or returns null if any part is unknown or {@code
   * Object}.
   */
  private static @Nullable ResolvableType concrete(ResolvableType type, int depth) {
    Class<?> raw = type.resolve();
    if (raw == null || raw == Object.class || depth > DEEPEST) {
      return null;
    }
    ResolvableType[] generics = type.getGenerics().clone();
    for (int i = 0; i < generics.length; i++) {
      ResolvableType generic = concrete(generics[i], depth + 1);
      if (generic == null) {
        return null;
      }
      generics[i] = generic;
    }
    return generics.length == 0
        ? ResolvableType.forClass(
            raw == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(raw))
        : ResolvableType.forClassWithGenerics(raw, generics);
  }
}
