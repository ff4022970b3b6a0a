package dev.rekindle.internal.state;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Compares a value's state with that of what its bytes decode to. Whatever a format loses, and
 * whatever a record's constructor changes a second time, thus ends as a refusal and not as a wrong
 * hit. Classes' own {@code equals} methods are not asked, as they often look at an id alone.
 */
@SuppressWarnings("ReferenceEquality")
public final class CopyCheck {
  private static final int DIGEST_DEPTH = 3;

  private final ClassPolicy classes;
  private final Set<Pair> seen = new HashSet<>();

  /** A value can meet several copies, also within one cycle, and itself when it is only vetted. */
  private record Pair(Object value, Object copy) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Pair pair && value == pair.value && copy == pair.copy;
    }

    @Override
    public int hashCode() {
      return System.identityHashCode(value);
    }
  }

  private CopyCheck(ClassPolicy classes) {
    this.classes = classes;
  }

  /**
   * Throws a {@link ValueRefusal} that names the field, if the copy differs or must not be stored.
   */
  public static void verify(Object value, @Nullable Object copy, ClassPolicy classes) {
    new CopyCheck(classes).compare(value, copy, 0);
  }

  private void compare(@Nullable Object value, @Nullable Object copy, int depth) {
    if (value == null || value instanceof String) {
      require(Objects.equals(value, copy), value == null ? copy : value);
      return;
    }
    if (copy == null) {
      throw new ValueRefusal(
          "a "
              + value.getClass().getTypeName()
              + " would come back null: a cycle cannot start at a record or an immutable collection");
    }
    Form form = Forms.of(value.getClass());
    if (form instanceof Form.Leaf) {
      classes.check(value.getClass());
      require(Objects.deepEquals(value, copy), value);
    } else if (seen.add(new Pair(value, copy))) {
      if (depth >= Form.MAX_DEPTH) {
        throw ValueRefusal.tooDeep();
      }
      compareObjects(Forms.stored(value), Forms.stored(copy), depth + 1);
    }
  }

  private void compareObjects(Object value, Object copy, int depth) {
    Class<?> type = value.getClass();
    Form form = Forms.of(type);
    if (form instanceof Form.Refused refused) {
      throw refused.refusal();
    }
    classes.check(type);
    require(form == Forms.of(copy.getClass()), value);
    if (value instanceof Date || (type.isArray() && type.getComponentType().isPrimitive())) {
      require(Objects.deepEquals(value, copy), value);
    } else if (form instanceof FieldForm object) {
      compareFields(object, value, copy, depth);
    } else if (form instanceof Form.Composite composite) {
      compareParts(composite, value, copy, depth);
    }
  }

  private void compareFields(FieldForm form, Object value, Object copy, int depth) {
    if (form.constantName(value) != null) {
      require(value == copy, value);
      return;
    }
    for (Field field : form.fields()) {
      try {
        compare(FieldForm.get(field, value), FieldForm.get(field, copy), depth);
      } catch (ValueRefusal e) {
        throw e.in(field);
      }
    }
  }

  private void compareParts(Form.Composite form, Object value, Object copy, int depth) {
    Form.Parts ours = form.parts(value);
    Form.Parts theirs = form.parts(copy);
    if (form.layout() != Form.Layout.OPAQUE) {
      require(ours.settings().size() == theirs.settings().size(), value);
      require(ours.items().size() == theirs.items().size(), value);
      inOrder(ours.settings(), theirs.settings(), depth);
    }
    switch (form.layout()) {
      case LIST, ORDERED_MAP -> inOrder(ours.items(), theirs.items(), depth);
      case SET, OPAQUE -> inAnyOrder(value, ours.items(), theirs.items(), 1, depth);
      case MAP -> inAnyOrder(value, ours.items(), theirs.items(), 2, depth);
    }
    if (!findsItsKeys(copy) && findsItsKeys(value)) {
      throw new ValueRefusal(
          "a "
              + value.getClass().getName()
              + " would not find its keys, whose hash codes depend on a cycle that leads to it");
    }
  }

  private static boolean findsItsKeys(Object container) {
    return switch (container) {
      case Set<?> set -> set.stream().allMatch(set::contains);
      case Map<?, ?> map -> map.keySet().stream().allMatch(map::containsKey);
      default -> true;
    };
  }

  private void inOrder(Collection<?> ours, Collection<?> theirs, int depth) {
    Iterator<?> copies = theirs.iterator();
    for (Object item : ours) {
      compare(item, copies.next(), depth);
    }
  }

  /** Pairs items by a digest of their state. Those that it cannot tell apart are only vetted. */
  private void inAnyOrder(Object owner, List<?> ours, List<?> theirs, int width, int depth) {
    Map<Integer, List<Object>> originals = byDigest(ours, width);
    Map<Integer, List<Object>> copies = byDigest(theirs, width);
    originals.forEach((digest, items) -> {
      List<Object> matches = copies.getOrDefault(digest, List.of());
      require(!matches.isEmpty(), Objects.requireNonNullElse(items.getFirst(), owner));
      inOrder(items, items.size() == width && matches.size() == width ? matches : items, depth);
    });
    require(originals.size() == copies.size(), owner);
  }

  private static Map<Integer, List<Object>> byDigest(List<?> items, int width) {
    Map<Integer, List<Object>> groups = HashMap.newHashMap(items.size() / width);
    for (int i = 0; i < items.size(); i += width) {
      groups
          .computeIfAbsent(digest(items.get(i), DIGEST_DEPTH), _ -> new ArrayList<>(width))
          .addAll(items.subList(i, i + width));
    }
    return groups;
  }

  private static int digest(@Nullable Object item, int depth) {
    if (item == null || depth == 0) {
      return 0;
    }
    Object value = Forms.stored(item);
    Form form = Forms.of(value.getClass());
    if (form instanceof Form.Leaf) {
      return value instanceof byte[] bytes ? bytes.length : value.hashCode();
    }
    int digest = form.hashCode();
    if (form instanceof FieldForm object) {
      for (Field field : object.fields()) {
        digest = 31 * digest + digest(FieldForm.get(field, value), depth - 1);
      }
    }
    return digest;
  }

  private static void require(boolean same, @Nullable Object value) {
    if (!same) {
      throw new ValueRefusal(
          "a "
              + Objects.requireNonNull(value).getClass().getTypeName()
              + " would come back changed");
    }
  }
}
