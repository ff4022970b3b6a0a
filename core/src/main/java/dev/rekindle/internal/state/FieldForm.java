package dev.rekindle.internal.state;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objenesis.instantiator.ObjectInstantiator;
import org.objenesis.strategy.StdInstantiatorStrategy;

/**
 * A record or an ordinary class, whose state is all of its fields, transient ones included. A
 * record is made by its canonical constructor, and anything else without a constructor.
 */
public final class FieldForm implements Form {
  private final Class<?> type;
  private final List<Field> fields;
  private final List<String> names = new ArrayList<>();
  private final List<Field> constants;
  private final @Nullable Constructor<?> canonical;
  private final int[] positions;
  private volatile @Nullable ObjectInstantiator<?> instantiator;

  private final boolean immutable;

  /** The fields whose type does not show that they hold an immutable, exact leaf. */
  final Field[] branches;

  private FieldForm(Class<?> type, List<Field> all) throws NoSuchMethodException {
    this.type = type;
    // Leaves come first, so that an object in a cycle has its id before a hash set meets it.
    this.fields =
        all.reversed().stream()
            .sorted(Comparator.comparing((Field f) -> !holdsLeaf(f)).thenComparing(Field::getName))
            .toList();
    List<String> seen = new ArrayList<>();
    for (Field field : fields) {
      names.add(field.getName() + "'".repeat(Collections.frequency(seen, field.getName())));
      seen.add(field.getName());
    }
    this.constants = constants(type, all.isEmpty());
    RecordComponent[] components = type.getRecordComponents();
    if (components == null) {
      this.canonical = null;
      this.positions = new int[0];
    } else {
      this.canonical =
          type.getDeclaredConstructor(
              Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      canonical.setAccessible(true);
      List<String> order = Arrays.stream(components).map(RecordComponent::getName).toList();
      this.positions = names.stream().mapToInt(order::indexOf).toArray();
    }
    this.immutable = all.stream().allMatch(field -> Modifier.isFinal(field.getModifiers()));
    this.branches = all.stream().filter(field -> !holdsLeaf(field)).toArray(Field[]::new);
  }

  static Form of(Class<?> type) {
    Class<?> closed =
        Forms.lineage(type)
            .filter(c -> !c.getModule().isOpen(c.getPackageName(), FieldForm.class.getModule()))
            .findFirst()
            .orElse(null);
    if (closed != null && !type.isInterface()) {
      return new Form.Refused(
          type,
          "cannot be read: add \"opens %s to dev.rekindle;\" to the module %s"
              .formatted(closed.getPackageName(), closed.getModule().getName()));
    }
    List<Field> all = Forms.instanceFields(type);
    all.forEach(field -> field.setAccessible(true));
    try {
      return new FieldForm(type, all);
    } catch (NoSuchMethodException e) {
      return new Form.Refused(type, "has no canonical constructor");
    }
  }

  private static boolean holdsLeaf(Field field) {
    Class<?> type = field.getType();
    return type.isPrimitive()
        || type.isEnum()
        || (Modifier.isFinal(type.getModifiers())
            && Leaves.of(type) instanceof Form.Leaf leaf
            && leaf.immutable()
            && leaf.isExact());
  }

  /**
   * A copy of a singleton that is compared by identity would not be equal to it. One without
   * fields, such as a Kotlin data object, may be compared so whatever its {@code equals} says.
   */
  private static List<Field> constants(Class<?> type, boolean stateless)
      throws NoSuchMethodException {
    if (type.isInterface()
        || !(stateless
            || Forms.isJdk(type.getMethod("equals", Object.class).getDeclaringClass()))) {
      return List.of();
    }
    return Arrays.stream(type.getDeclaredFields())
        .filter(f -> Modifier.isStatic(f.getModifiers()) && Modifier.isFinal(f.getModifiers()))
        .filter(f -> f.getType().isAssignableFrom(type) && f.trySetAccessible())
        .toList();
  }

  public Class<?> type() {
    return type;
  }

  /** Returns the fields in their stored order. */
  public List<Field> fields() {
    return fields;
  }

  /** Returns a field's stored name. One that hides a superclass's field ends in an apostrophe. */
  public String name(int field) {
    return names.get(field);
  }

  public static @Nullable Object get(Field field, @Nullable Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw ValueRefusal.from(e);
    }
  }

  @Override
  public boolean immutable() {
    return immutable;
  }

  /** Returns whether some objects of the class are stored as the name of a constant. */
  public boolean hasConstants() {
    return !constants.isEmpty();
  }

  /** Returns the name of the class's own constant that is this very object, or null. */
  @SuppressWarnings("ReferenceEquality")
  public @Nullable String constantName(Object value) {
    for (int i = 0; i < constants.size(); i++) {
      if (get(constants.get(i), null) == value) {
        return constants.get(i).getName();
      }
    }
    return null;
  }

  public Object constant(String name) {
    return constants.stream()
        .filter(field -> field.getName().equals(name))
        .map(field -> requireNonNull(type.cast(get(field, null))))
        .findAny()
        .orElseThrow(() -> new ValueRefusal(type.getName() + " lacks a stored constant"));
  }

  /**
   * Makes an object.
   *
   * @param allocated told of the object before its fields are read, unless it is a record
   * @param values asked for each field's value, in order
   */
  public Object create(Consumer<Object> allocated, IntFunction<@Nullable Object> values) {
    try {
      if (canonical != null) {
        @Nullable Object[] arguments = new Object[positions.length];
        for (int i = 0; i < positions.length; i++) {
          arguments[positions[i]] = values.apply(i);
        }
        return canonical.newInstance(arguments);
      }
      ObjectInstantiator<?> maker = instantiator;
      if (maker == null) {
        maker = new StdInstantiatorStrategy().newInstantiatorOf(type);
        instantiator = maker;
      }
      Object value = maker.newInstance();
      allocated.accept(value);
      for (int i = 0; i < fields.size(); i++) {
        fields.get(i).set(value, values.apply(i));
      }
      return value;
    } catch (ReflectiveOperationException e) {
      throw ValueRefusal.from(e);
    }
  }

  /** Returns what a field has in a new object: its initializer's value, or else zero or empty. */
  public @Nullable Object defaultOf(Field field) {
    Optional<Constructor<?>> plain =
        Stream.of(type.getDeclaredConstructors())
            .filter(constructor -> constructor.getParameterCount() == 0)
            .filter(Constructor::trySetAccessible)
            .findAny();
    if (plain.isEmpty()) {
      return field.getType().equals(Optional.class)
          ? Optional.empty()
          : Array.get(Array.newInstance(field.getType(), 1), 0);
    }
    try {
      return get(field, plain.get().newInstance());
    } catch (ReflectiveOperationException e) {
      throw ValueRefusal.from(e);
    }
  }
}
