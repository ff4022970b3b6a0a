package dev.rekindle.internal.state;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Asks a question of every object that a value leads to, except strings and {@link
 * FieldForm#branches the leaves that a field's type vouches for}. It remembers no object, which
 * makes it cheap, so its answer for a cycle is no.
 */
final class TreeWalk {
  /** These end the walk of a cycle, and of a graph with very many paths. */
  private static final int MAX_DEPTH = 32;

  private static final int MAX_OBJECTS = 1_000_000;

  private TreeWalk() {}

  /** Returns whether all objects pass. Of composites, the test may pass containers and arrays. */
  static boolean allMatch(Object value, BiPredicate<Object, Form> test) {
    return visit(value, test, 0, MAX_OBJECTS) >= 0;
  }

  /** Returns what is left of the budget of objects, or a negative number for no. */
  private static int visit(
      @Nullable Object value, BiPredicate<Object, Form> test, int depth, int budget) {
    if (value == null || value instanceof String) {
      return budget;
    }
    Form form = Forms.of(value.getClass());
    if (depth > MAX_DEPTH || !test.test(value, form)) {
      return -1;
    }
    int left = budget - 1;
    if (form instanceof FieldForm object) {
      Field[] fields = object.branches;
      for (int i = 0; i < fields.length && left >= 0; i++) {
        left = visit(FieldForm.get(fields[i], value), test, depth + 1, left);
      }
    } else if (!(form instanceof Form.Leaf)) {
      for (Object item : items(value)) {
        left = visit(item, test, depth + 1, left);
        if (left < 0) {
          break;
        }
      }
    }
    return left;
  }

  private static List<? extends @Nullable Object> items(Object composite) {
    if (composite.getClass().isArray()) {
      return composite instanceof Object[] objects ? Arrays.asList(objects) : List.of();
    }
    return composite instanceof Class ? List.of() : Containers.items(composite);
  }
}
