package dev.rekindle.internal.state;

import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.AbstractCollection;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.AbstractQueue;
import java.util.AbstractSequentialList;
import java.util.AbstractSet;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/** Decides each class's {@link Form}, once, without running any of the class's code. */
public final class Forms {
  private static final ClassValue<Form> FORMS =
      new ClassValue<>() {
        @Override
        protected Form computeValue(Class<?> type) {
          return classify(type);
        }
      };

  /** Superclasses that need no constructor and keep nothing but caches. */
  private static final Set<Class<?>> STATELESS =
      Set.of(
          Object.class,
          Record.class,
          Number.class,
          AbstractCollection.class,
          AbstractList.class,
          AbstractSequentialList.class,
          AbstractQueue.class,
          AbstractSet.class,
          AbstractMap.class);

  private static final List<Class<?>> RUNNING =
      List.of(
          Thread.class,
          ClassLoader.class,
          Executor.class,
          Future.class,
          CompletionStage.class,
          Publisher.class);

  private Forms() {}

  public static Form of(Class<?> type) {
    return FORMS.get(type);
  }

  /** Returns the form with this {@link Form.Composite#name}, if that is not a class's name. */
  public static Form.@Nullable Composite named(String name) {
    return Stream.of(SerialForm.INSTANCE, Projection.FORM, ClassForm.INSTANCE)
        .filter(form -> form.name().equals(name))
        .findAny()
        .orElseGet(() -> Containers.named(name));
  }

  /** Returns what is stored in a value's place, which for most values is the value. */
  public static Object stored(Object value) {
    return of(value.getClass()) instanceof Form.StandIn standIn
        ? stored(standIn.replacement().apply(value))
        : value;
  }

  public static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
  }

  /** Returns the class and its superclasses, up to the first of the JDK's. */
  static Stream<Class<?>> lineage(Class<?> type) {
    return Stream.<Class<?>>iterate(type, c -> c != null && !isJdk(c), Class::getSuperclass);
  }

  static List<Field> instanceFields(Class<?> type) {
    return lineage(type)
        .flatMap(c -> Arrays.stream(c.getDeclaredFields()))
        .filter(field -> !Modifier.isStatic(field.getModifiers()))
        .toList();
  }

  /** Returns whether every object of this type, or of a subtype, is alive rather than data. */
  static boolean isRunning(Class<?> type) {
    return RUNNING.stream().anyMatch(running -> running.isAssignableFrom(type))
        || (isJdk(type)
            && (AutoCloseable.class.isAssignableFrom(type)
                || Iterator.class.isAssignableFrom(type)));
  }

  private static Form classify(Class<?> type) {
    Form known = known(type);
    if (known != null) {
      return known;
    }
    if (isRunning(type)) {
      return new Form.Refused(type, "is a resource or a computation, not data");
    }
    if (type.isHidden()) {
      return new Form.Refused(type, "is a lambda, which is code, not data");
    }
    Class<?> base = type;
    while (base != null && !isJdk(base)) {
      base = base.getSuperclass();
    }
    boolean serializable = Serializable.class.isAssignableFrom(type);
    if (base != null && !STATELESS.contains(base)) {
      return serializable
          ? SerialForm.INSTANCE
          : new Form.Refused(type, "has state inside the JDK, and is not Serializable");
    }
    return serializable && definesItsOwnState(type) ? SerialForm.INSTANCE : FieldForm.of(type);
  }

  private static @Nullable Form known(Class<?> type) {
    if (Proxy.isProxyClass(type)) {
      return new Form.StandIn(Projection::of);
    }
    if (type.equals(Projection.class)) {
      return Projection.FORM;
    }
    if (type.equals(SerialForm.Whole.class)) {
      return SerialForm.INSTANCE;
    }
    if (type.equals(Class.class)) {
      return ClassForm.INSTANCE;
    }
    Form leaf = Leaves.of(type);
    if (leaf != null) {
      return leaf;
    }
    if (type.isArray()) {
      return new ArrayForm(type);
    }
    return isJdk(type) ? Containers.of(type) : LibraryForms.of(type);
  }

  /** Whether copying the fields would go against what the class says of its own serial form. */
  private static boolean definesItsOwnState(Class<?> type) {
    if (declares(type, "writeReplace", "readResolve")) {
      return true;
    }
    boolean rebuildsTransients =
        declares(type, "readObject")
            || Stream.of(Externalizable.class, Collection.class, Map.class)
                .anyMatch(kind -> kind.isAssignableFrom(type));
    return rebuildsTransients
        && instanceFields(type).stream().anyMatch(f -> Modifier.isTransient(f.getModifiers()));
  }

  /** Returns whether the class, or a superclass outside the JDK, has a method of such a name. */
  public static boolean declares(Class<?> type, String... names) {
    return lineage(type)
        .flatMap(c -> Arrays.stream(c.getDeclaredMethods()))
        .map(Method::getName)
        .anyMatch(List.of(names)::contains);
  }
}
