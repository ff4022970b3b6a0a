package dev.rekindle.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.state.Forms;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What tells the instances of one class apart, and how to get an equal instance back from it. */
sealed interface ObjectState
    permits FieldState, ObjectState.Components, ObjectState.EnumName, ObjectState.ConstantName {
  /** Stands for the value of a field that only caches what other fields say. */
  Object DERIVED = new Object();

  ClassValue<ObjectState> BY_CLASS =
      new ClassValue<>() {
        @Override
        protected ObjectState computeValue(Class<?> type) {
          if (Enum.class.isAssignableFrom(type)) {
            return new EnumName(type.isEnum() ? type : type.getSuperclass());
          } else if (Forms.isJdk(type)) {
            throw KeyShape.refusal(type, "its state cannot be read");
          }
          try {
            if (type.isRecord()) {
              return Components.of(type);
            }
            return type.getMethod("equals", Object.class).getDeclaringClass() == Object.class
                ? ConstantName.of(type)
                : new FieldState(type);
          } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot inspect " + type.getName(), e);
          }
        }
      };

  /**
   * One value of the state.
   *
   * @param owner the class whose type variables the type may use
   * @param mayBeDerived whether it is usually written as {@link #DERIVED}
   */
  record Slot(Class<?> owner, Type type, boolean mayBeDerived) {}

  static ObjectState of(Class<?> type) {
    return BY_CLASS.get(type);
  }

  Class<?> type();

  List<Slot> slots();

  @Nullable Object[] readState(Object key) throws ReflectiveOperationException;

  Object create(@Nullable Object[] state) throws ReflectiveOperationException;

  /** Returns a value for each slot. */
  default @Nullable Object[] read(Object key) {
    try {
      return readState(key);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("cannot read a key of " + type(), e);
    }
  }

  default Object restore(@Nullable Object[] state) {
    try {
      return create(state);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("cannot create a key of " + type(), e);
    }
  }

  static <M extends AccessibleObject> M opened(M member, Class<?> owner) {
    if (!member.trySetAccessible()) {
      throw KeyShape.refusal(
          owner,
          Forms.isJdk(owner)
              ? "its state cannot be read"
              : "add \"opens "
                  + owner.getPackageName()
                  + " to dev.rekindle;\" to "
                  + owner.getModule());
    }
    return member;
  }

  /** A record's components. */
  record Components(Class<?> type, List<Method> accessors, Constructor<?> constructor)
      implements ObjectState {
    static Components of(Class<?> type) throws NoSuchMethodException {
      List<Method> accessors =
          Arrays.stream(type.getRecordComponents())
              .map(RecordComponent::getAccessor)
              .map(accessor -> opened(accessor, type))
              .toList();
      Class<?>[] types = accessors.stream().map(Method::getReturnType).toArray(Class<?>[]::new);
      return new Components(type, accessors, opened(type.getDeclaredConstructor(types), type));
    }

    @Override
    public List<Slot> slots() {
      return accessors.stream()
          .map(it -> new Slot(type, it.getGenericReturnType(), false))
          .toList();
    }

    @Override
    public @Nullable Object[] readState(Object key) throws ReflectiveOperationException {
      @Nullable Object[] state = new Object[accessors.size()];
      for (int i = 0; i < state.length; i++) {
        state[i] = accessors.get(i).invoke(key);
      }
      return state;
    }

    @Override
    public Object create(@Nullable Object[] state) throws ReflectiveOperationException {
      return constructor.newInstance(state);
    }
  }

  /** An enum constant's name. */
  record EnumName(Class<?> type) implements ObjectState {
    @Override
    public List<Slot> slots() {
      return List.of(new Slot(type, String.class, false));
    }

    @Override
    public @Nullable Object[] readState(Object key) {
      return new Object[] {((Enum<?>) key).name()};
    }

    @Override
    public Object create(@Nullable Object[] state) {
      return Stream.of(type.getEnumConstants())
          .filter(constant -> ((Enum<?>) constant).name().equals(state[0]))
          .findFirst()
          .orElseThrow();
    }
  }

  /**
   * For a class without {@code equals}, the name of its own constant that the key is: a Kotlin
   * {@code object}, or another singleton. Its other instances are equal to nothing.
   */
  record ConstantName(Class<?> type, Map<String, Field> constants) implements ObjectState {
    static ConstantName of(Class<?> type) {
      Map<String, Field> constants =
          Stream.of(type.getDeclaredFields())
              .filter(field -> Modifier.isStatic(field.getModifiers()))
              .filter(field -> Modifier.isFinal(field.getModifiers()))
              .filter(field ->
                  field.getType() != Object.class && field.getType().isAssignableFrom(type))
              .collect(
                  Collectors.toMap(
                      Field::getName, field -> opened(field, type), (a, _) -> a, TreeMap::new));
      if (constants.isEmpty()) {
        throw noEquals(type);
      }
      return new ConstantName(type, constants);
    }

    private static IllegalArgumentException noEquals(Class<?> type) {
      return KeyShape.refusal(type, "it has no equals method");
    }

    @Override
    public List<Slot> slots() {
      return List.of(new Slot(type, String.class, false));
    }

    @Override
    public @Nullable Object[] readState(Object key) throws IllegalAccessException {
      for (Field constant : constants.values()) {
        if (key.equals(constant.get(null))) {
          return new Object[] {constant.getName()};
        }
      }
      throw noEquals(type);
    }

    @Override
    public Object create(@Nullable Object[] state) throws IllegalAccessException {
      return requireNonNull(constants.get(state[0])).get(null);
    }
  }
}
