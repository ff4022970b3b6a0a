package dev.rekindle.internal.state;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the getters of a Spring Data interface projection return. It comes back as a proxy of the
 * same interfaces that answers from those values.
 */
record Projection(List<Class<?>> interfaces, Map<String, @Nullable Object> values)
    implements InvocationHandler {

  static final Form.Composite FORM = new ProjectionForm();

  /** Reads a proxy's getters, or refuses a proxy that is not a projection. */
  static Projection of(Object proxy) {
    InvocationHandler handler = Proxy.getInvocationHandler(proxy);
    if (handler instanceof Projection projection) {
      return projection;
    }
    List<Class<?>> all = List.of(proxy.getClass().getInterfaces());
    if (LibraryForms.supertype(proxy.getClass(), "org.springframework.data.projection.TargetAware")
        == null) {
      throw new ValueRefusal("a proxy of " + all + " is not a Spring Data projection");
    }
    List<Class<?>> own =
        all.stream().filter(type -> !type.getName().startsWith("org.springframework.")).toList();
    Map<String, @Nullable Object> values = new TreeMap<>();
    for (Method getter : getters(own)) {
      try {
        values.put(getter.getName(), handler.invoke(proxy, getter, null));
      } catch (Throwable e) {
        throw new ValueRefusal(getter + " failed with " + ValueRefusal.from(e).getMessage());
      }
    }
    return new Projection(own, values);
  }

  private static List<Method> getters(List<Class<?>> interfaces) {
    List<Method> methods =
        interfaces.stream()
            .flatMap(type -> Arrays.stream(type.getMethods()))
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .toList();
    for (Method method : methods) {
      if (method.getParameterCount() > 0 || method.getReturnType().equals(void.class)) {
        throw new ValueRefusal(method + " is not a getter, so its projection cannot be copied");
      }
    }
    return methods;
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    Class<?> owner = method.getDeclaringClass();
    if (method.isDefault()) {
      // InvocationHandler.invokeDefault reaches only public interfaces.
      Projection.class.getModule().addReads(owner.getModule());
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .unreflectSpecial(method, owner)
          .bindTo(proxy)
          .invokeWithArguments(arguments);
    }
    if (!owner.equals(Object.class)) {
      return values.get(method.getName());
    }
    return switch (method.getName()) {
      case "hashCode" -> values.hashCode();
      case "toString" -> values.toString();
      default ->
          arguments[0] != null
              && Proxy.isProxyClass(arguments[0].getClass())
              && equals(Proxy.getInvocationHandler(arguments[0]));
    };
  }

  private static final class ProjectionForm implements Form.Composite {
    @Override
    public String name() {
      return Proxy.class.getName();
    }

    @Override
    public Form.Layout layout() {
      return Form.Layout.LIST;
    }

    @Override
    public Form.Parts parts(Object value) {
      Projection projection = (Projection) value;
      return new Form.Parts(List.of(projection.interfaces, projection.values), List.of());
    }

    @Override
    @SuppressWarnings("unchecked") // Anything else fails below.
    public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
      Projection projection =
          new Projection(
              (List<Class<?>>) requireNonNull(parts.settings().get(0)),
              (Map<String, @Nullable Object>) requireNonNull(parts.settings().get(1)));
      for (Method getter : getters(projection.interfaces)) {
        if (!projection.values.containsKey(getter.getName())) {
          throw new ValueRefusal("the stored projection lacks " + getter);
        }
      }
      return Proxy.newProxyInstance(
          projection.interfaces.getFirst().getClassLoader(),
          projection.interfaces.toArray(Class<?>[]::new),
          projection);
    }
  }
}
