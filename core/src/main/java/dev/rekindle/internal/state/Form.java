package dev.rekindle.internal.state;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How the objects of one class are taken apart and put together. Both stored formats, the check of
 * a copy and the test for immutability work from this. {@link Forms} finds a class's form.
 */
public sealed interface Form
    permits FieldForm, Form.Leaf, Form.Composite, Form.StandIn, Form.Refused {

  /** The deepest nesting of objects. A default thread stack has room for it. */
  int MAX_DEPTH = 400;

  /** Returns whether the object itself cannot be changed, whatever it refers to. */
  default boolean immutable() {
    return false;
  }

  /** A value without parts, which has a text and a sound {@code equals}. */
  record Leaf(
      Class<?> type,
      boolean immutable,
      Function<Object, String> print,
      Function<String, Object> parse)
      implements Form {
    private static final Set<Class<?>> INEXACT = Set.of(Locale.class, Path.class);

    /** Returns whether every value's text holds all of it. A path's lacks its file system. */
    public boolean isExact() {
      return type.isEnum() || (Forms.isJdk(type) && !INEXACT.contains(type));
    }
  }

  /** A view or proxy, in whose place another object is stored. */
  record StandIn(UnaryOperator<Object> replacement) implements Form {}

  /** A class that cannot be kept whole. The reason completes a sentence about it. */
  record Refused(Class<?> type, String reason) implements Form {
    public ValueRefusal refusal() {
      return new ValueRefusal(type.getTypeName() + " " + reason);
    }
  }

  /** What a {@link Composite} needs before it can exist, and what it then holds. */
  record Parts(List<? extends @Nullable Object> settings, List<? extends @Nullable Object> items) {}

  /** How a {@link Composite}'s items are arranged. A map's keys and values alternate. */
  enum Layout {
    LIST,
    SET,
    ORDERED_MAP,
    MAP,
    /** Items of any type, whose order and number mean nothing to anyone else. */
    OPAQUE
  }

  /** An object that is made from a list of others. */
  non-sealed interface Composite extends Form {
    /** Returns the name in stored data. It never changes. */
    String name();

    Layout layout();

    Parts parts(Object value);

    /** Returns an empty object that its items may refer to, or null if it needs them first. */
    default @Nullable Object allocate(List<? extends @Nullable Object> settings) {
      return null;
    }

    /** Returns the finished object, given what {@link #allocate} returned. */
    Object complete(@Nullable Object allocated, Parts parts, ClassPolicy classes);
  }
}
