package dev.rekindle.internal.state;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Classes of libraries that the general rules would not keep whole, known by name. */
final class LibraryForms {
  private static final String EVALUATED_LAZY = "kotlin.InitializedLazyImpl";
  private static final Pattern JSON_NODE =
      Pattern.compile("(tools|com\\.fasterxml)\\.jackson\\.databind\\.node\\.\\w+Node");

  private LibraryForms() {}

  static @Nullable Form of(Class<?> type) {
    if (Modifier.isAbstract(type.getModifiers())) {
      return null;
    }
    // Gives the entity if it was fetched, and else what becomes a detached proxy.
    Class<?> proxy = supertype(type, "org.hibernate.proxy.HibernateProxy");
    if (proxy != null) {
      return new Form.StandIn(value -> call(proxy, "writeReplace", value));
    }
    Class<?> lazy = supertype(type, "org.hibernate.collection.spi.PersistentCollection");
    if (lazy != null) {
      return new Form.StandIn(value ->
          (Boolean) call(lazy, "wasInitialized", value)
              ? Containers.snapshot(value)
              : new SerialForm.Whole(value));
    }
    if (!type.getName().equals(EVALUATED_LAZY) && supertype(type, "kotlin.Lazy") != null) {
      return new Form.StandIn(LibraryForms::evaluated);
    }
    // Its own serial form is JSON, which makes a long an int, and bytes a string.
    if (JSON_NODE.matcher(type.getName()).matches()
        && !Forms.declares(type, "readResolve")
        && FieldForm.of(type) instanceof FieldForm fields) {
      return fields;
    }
    Class<?> bytes = supertype(type, "com.google.protobuf.ByteString");
    if (bytes != null) {
      return binary(type, bytes, "copyFrom");
    }
    return supertype(type, "com.google.protobuf.MessageLite") == null
        ? null
        : binary(type, type, "parseFrom");
  }

  /** Returns the superclass or interface of this name, or null. */
  static @Nullable Class<?> supertype(Class<?> type, String name) {
    return type.getName().equals(name)
        ? type
        : Stream.concat(
                Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()))
            .<@Nullable Class<?>>map(parent -> supertype(parent, name))
            .filter(Objects::nonNull)
            .findAny()
            .orElse(null);
  }

  /** A Kotlin property {@code by lazy} holds a lambda until it is read. */
  private static Object evaluated(Object lazy) {
    try {
      Class<?> api = requireNonNull(supertype(lazy.getClass(), "kotlin.Lazy"));
      return Class.forName(EVALUATED_LAZY, true, api.getClassLoader())
          .getConstructor(Object.class)
          .newInstance(api.getMethod("getValue").invoke(lazy));
    } catch (ReflectiveOperationException e) {
      throw ValueRefusal.from(e);
    }
  }

  private static Form binary(Class<?> type, Class<?> api, String factory) {
    return new Form.Leaf(
        type,
        true,
        value -> Base64.getEncoder().encodeToString((byte[]) call(api, "toByteArray", value)),
        text -> call(api, factory, null, (Object) Base64.getDecoder().decode(text)));
  }

  private static Object call(
      Class<?> api, String method, @Nullable Object target, Object... arguments) {
    try {
      Class<?>[] types = Arrays.stream(arguments).map(Object::getClass).toArray(Class<?>[]::new);
      return requireNonNull(api.getMethod(method, types).invoke(target, arguments));
    } catch (ReflectiveOperationException e) {
      throw new ValueRefusal(
          api.getName() + "." + method + " failed with " + ValueRefusal.from(e).getMessage());
    }
  }
}
