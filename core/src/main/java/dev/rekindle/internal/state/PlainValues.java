package dev.rekindle.internal.state;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells which values one codec may store without a {@link CopyCheck}. Thread-safe.
 *
 * <p>A value is <em>plain</em> if it has no cycle, and rebuilding it runs none of the application's
 * code: no constructor that does more than assign, and no comparator, {@code hashCode} or custom
 * serial form. Whether such a value survives depends on its classes and not on its data. So once
 * each of its classes has been through a check, another check could find nothing.
 */
public final class PlainValues {
  private final Set<Class<?>> checked = ConcurrentHashMap.newKeySet();
  private final Set<Class<?>> plainRecords;

  /** Reads the declared records' class files. No other is read, as that would block a write. */
  public PlainValues(Declaration declaration) {
    this.plainRecords =
        declaration.reached().stream()
            .filter(type -> type.isRecord() && RecordCode.of(type).constructorOnlyAssigns())
            .collect(toUnmodifiableSet());
  }

  /** Returns whether this value is sure to pass a check. */
  public boolean needsNoCheck(Object value) {
    return TreeWalk.allMatch(
        value, (part, form) -> checked.contains(part.getClass()) && hasPlainKeys(part, form));
  }

  /** Notes the classes of a value that has passed a check. */
  public void passed(Object value) {
    TreeWalk.allMatch(
        value,
        (part, form) -> {
          boolean plain = isPlain(form) && hasPlainKeys(part, form);
          if (plain && !checked.contains(part.getClass())) {
            checked.add(part.getClass());
          }
          return plain;
        });
  }

  private boolean isPlain(Form form) {
    return switch (form) {
      case Form.Leaf leaf -> leaf.isExact();
      case FieldForm object -> !object.type().isRecord() || plainRecords.contains(object.type());
      case Form.Composite composite -> composite instanceof ArrayForm || Containers.owns(composite);
      case Form.StandIn _, Form.Refused _ -> false;
    };
  }

  private static boolean hasPlainKeys(Object value, Form form) {
    if (!(form instanceof Form.Composite) || value instanceof List) {
      return true;
    }
    return switch (value) {
      case SortedSet<?> set when set.comparator() != null -> false;
      case SortedMap<?, ?> map when map.comparator() != null -> false;
      case Set<?> set -> areImmutableLeaves(set);
      case Map<?, ?> map -> areImmutableLeaves(map.keySet());
      default -> true;
    };
  }

  private static boolean areImmutableLeaves(Collection<?> keys) {
    for (Object key : keys) {
      if (key != null
          && !(Forms.of(key.getClass()) instanceof Form.Leaf leaf && leaf.immutable())) {
        return false;
      }
    }
    return true;
  }
}
