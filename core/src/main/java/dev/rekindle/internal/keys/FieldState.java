package dev.rekindle.internal.keys;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objenesis.instantiator.ObjectInstantiator;
import org.objenesis.strategy.StdInstantiatorStrategy;

/**
 * The fields of an ordinary class that has {@code equals}, in the order of their names.
 *
 * <p>A field that caches something, such as the hash code, can differ between equal keys and
 * between JVMs. So a field that looks like one is left out, but only if a copy of the key without
 * it is still equal to the key. Keys that are not equal therefore never lose what tells them apart.
 */
final class FieldState implements ObjectState {
  private final Class<?> type;
  private final List<Field> declared = new ArrayList<>();
  private final List<Field> fields;
  private final List<Slot> slots;
  private final boolean hasInt;
  private final ObjectInstantiator<?> allocator;

  FieldState(Class<?> type) {
    this.type = type;
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      declared.addAll(
          0,
          Stream.of(owner.getDeclaredFields())
              .filter(field -> !Modifier.isStatic(field.getModifiers()))
              .map(field -> ObjectState.opened(field, field.getDeclaringClass()))
              .toList());
    }
    this.fields = declared.stream().sorted(Comparator.comparing(Field::getName)).toList();
    this.slots =
        fields.stream()
            .map(it -> new Slot(it.getDeclaringClass(), it.getGenericType(), mayBeDerived(it)))
            .toList();
    this.hasInt = fields.stream().anyMatch(field -> field.getType() == int.class);
    this.allocator = new StdInstantiatorStrategy().newInstantiatorOf(type);
  }

  private static boolean mayBeDerived(Field field) {
    return (field.getModifiers() & (Modifier.TRANSIENT | Modifier.VOLATILE)) != 0
        || field.isSynthetic()
        || field.getType().getName().equals("kotlin.Lazy");
  }

  @Override
  public Class<?> type() {
    return type;
  }

  @Override
  public List<Slot> slots() {
    return slots;
  }

  @Override
  public @Nullable Object[] readState(Object key) throws ReflectiveOperationException {
    // First, because it fills a field that caches it.
    Integer hash = hasInt ? key.hashCode() : null;
    @Nullable Object[] state = new Object[fields.size()];
    for (int i = 0; i < state.length; i++) {
      state[i] = fields.get(i).get(key);
    }
    for (int i = 0; i < state.length; i++) {
      Object value = state[i];
      if (slots.get(i).mayBeDerived()
          || (fields.get(i).getType() == int.class && Objects.equals(value, hash))) {
        state[i] = DERIVED;
        if (!isEqual(key, allocate(state))) {
          state[i] = value;
        }
      }
    }
    return state;
  }

  private static boolean isEqual(Object key, Object copy) {
    try {
      return key.equals(copy);
    } catch (RuntimeException _) {
      return false; // It needs the field that the copy lacks.
    }
  }

  private Object allocate(@Nullable Object[] state) throws ReflectiveOperationException {
    Object key = allocator.newInstance();
    for (int i = 0; i < state.length; i++) {
      if (!DERIVED.equals(state[i])) {
        fields.get(i).set(key, state[i]);
      }
    }
    return key;
  }

  /** Derived fields are filled only if a constructor takes just the others, in their order. */
  @Override
  public Object create(@Nullable Object[] state) throws ReflectiveOperationException {
    Object bare = allocate(state);
    List<Field> kept =
        declared.stream().filter(it -> !DERIVED.equals(state[fields.indexOf(it)])).toList();
    if (kept.size() == fields.size()) {
      return bare;
    }
    try {
      Constructor<?> constructor =
          type.getDeclaredConstructor(kept.stream().map(Field::getType).toArray(Class<?>[]::new));
      Object whole =
          ObjectState.opened(constructor, type)
              .newInstance(kept.stream().map(it -> state[fields.indexOf(it)]).toArray());
      return Arrays.deepEquals(readState(whole), state) ? whole : bare;
    } catch (ReflectiveOperationException _) {
      return bare;
    }
  }
}
