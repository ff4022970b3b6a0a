package dev.rekindle.spring.internal.aop;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** How a method delivers its result, and the type of what is cached for it. */
final class ReturnType {
  enum Delivery {
    BLOCKING,
    FUTURE,
    ONE,
    MANY
  }

  private static final int DEEPEST = 12;
  private static final String FLOW = "kotlinx.coroutines.flow.Flow";
  private static final String COROUTINE_BRIDGE = "kotlinx.coroutines.reactor.MonoKt";

  final Delivery delivery;
  final boolean isOptional;

  /** The result without its wrapper. That of a stream is the list of its elements. */
  final ResolvableType value;

  private final boolean isSuspending;
  private final boolean needsCoroutines;

  /** Null for a blocking method, and for a suspending one, which Spring's proxy adapts. */
  private final @Nullable ReactiveAdapter adapter;

  /** Takes the class against which the method's type variables are resolved. */
  ReturnType(Method method, Class<?> owner) {
    ResolvableType declared = ResolvableType.forMethodReturnType(method, owner);
    Class<?> raw = declared.toClass();
    boolean isFlow = raw.getName().equals(FLOW);
    this.isSuspending = KotlinDetector.isSuspendingFunction(method);
    this.needsCoroutines = isSuspending || isFlow;
    this.adapter =
        isSuspending ? null : ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw);
    this.isOptional = raw == Optional.class && !isSuspending;
    if (isFlow || (adapter != null && adapter.isMultiValue())) {
      delivery = Delivery.MANY;
    } else if (adapter != null) {
      delivery = CompletionStage.class.isAssignableFrom(raw) ? Delivery.FUTURE : Delivery.ONE;
    } else {
      delivery = isSuspending ? Delivery.ONE : Delivery.BLOCKING;
    }
    ResolvableType inner =
        concrete(adapter != null || isFlow || isOptional ? declared.getGeneric() : declared, 0);
    this.value =
        delivery == Delivery.MANY ? ResolvableType.forClassWithGenerics(List.class, inner) : inner;
  }

  /** Without the bridge, the marker of a suspended call would be taken for its result. */
  void requireSupport(Class<?> owner) {
    Assert.state(
        !needsCoroutines || ClassUtils.isPresent(COROUTINE_BRIDGE, owner.getClassLoader()),
        "suspend functions and Flow need kotlinx-coroutines-reactor on the class path");
  }

  Type valueType() {
    return value.getType();
  }

  /** Takes what the method, or the advice around it, returned. */
  @SuppressWarnings("unchecked") // It is only read.
  Publisher<Object> toPublisher(@Nullable Object returned) {
    if (isSuspending) {
      return returned instanceof Publisher<?> results
          ? (Publisher<Object>) results
          : Mono.justOrEmpty(returned);
    }
    return requireNonNull(adapter).toPublisher(returned);
  }

  Object fromPublisher(Publisher<Object> results) {
    return adapter == null ? results : adapter.fromPublisher(results);
  }

  /** Replaces each type variable and wildcard by what is known of it, or else by Object. */
  private static ResolvableType concrete(ResolvableType type, int depth) {
    Class<?> raw = hasLowerBound(type) || depth > DEEPEST ? Object.class : type.toClass();
    if (raw.isArray() || raw.getTypeParameters().length == 0) {
      return ResolvableType.forClass(
          raw == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(raw));
    }
    ResolvableType[] generics = new ResolvableType[raw.getTypeParameters().length];
    for (int i = 0; i < generics.length; i++) {
      generics[i] = concrete(type.getGeneric(i), depth + 1);
    }
    return ResolvableType.forClassWithGenerics(raw, generics);
  }

  /** Spring resolves {@code ? super Integer} to Integer, but it can hold any Object. */
  private static boolean hasLowerBound(ResolvableType type) {
    return type.getType() instanceof WildcardType wildcard && wildcard.getLowerBounds().length > 0;
  }
}
