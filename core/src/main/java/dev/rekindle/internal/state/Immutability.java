package dev.rekindle.internal.state;

import java.lang.reflect.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells whether nothing that a value leads to can be changed. When in doubt, it says no. */
public final class Immutability {
  /** These end the walk of a cycle, and of a graph with very many paths. */
  private static final int MAX_DEPTH = 32;

  private static final int MAX_OBJECTS = 1_000_000;

  private Immutability() {}

  public static boolean isDeep(Object value) {
    return visit(value, 0, MAX_OBJECTS) >= 0;
  }

  /** Returns what is left of the budget of objects, or a negative number for no. */
  private static int visit(@Nullable Object value, int depth, int budget) {
    if (value == null || value instanceof String) {
      return budget;
    }
    if (depth > MAX_DEPTH) {
      return -1;
    }
    Form form = Forms.of(value.getClass());
    int left = budget - 1;
    if (form instanceof FieldForm object) {
      Field[] fields = object.mayBeMutable;
      if (fields == null) {
        return -1;
      }
      for (int i = 0; i < fields.length && left >= 0; i++) {
        left = visit(FieldForm.get(fields[i], value), depth + 1, left);
      }
      return left;
    }
    if (form instanceof Form.Leaf leaf) {
      return leaf.immutable() ? left : -1;
    }
    if (form instanceof Form.Composite container && container.immutable()) {
      List<? extends @Nullable Object> items =
          value instanceof List<?> list ? list : container.parts(value).items();
      for (int i = 0; i < items.size() && left >= 0; i++) {
        left = visit(items.get(i), depth + 1, left);
      }
      return left;
    }
    return -1;
  }
}
