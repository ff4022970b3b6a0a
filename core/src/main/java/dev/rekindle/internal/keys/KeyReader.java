package dev.rekindle.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.support.Checks;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one text of {@link KeyWriter}. The declared type says which class each scalar has. */
final class KeyReader {
  private final String text;
  private int at;
  private int depth;

  private KeyReader(String text) {
    this.text = text;
  }

  /** May accept a text that the writer would not write. */
  static Object read(String text, KeyType type) {
    return requireNonNull(new KeyReader(text).part(type));
  }

  private @Nullable Object part(KeyType type) {
    if (skip(KeyWriter.NULL)) {
      return null;
    } else if (skip(KeyWriter.DERIVED)) {
      return ObjectState.DERIVED;
    }
    Checks.argument(depth++ <= KeyWriter.DEEPEST, "nested too deeply");
    Object part =
        switch (type.shape()) {
          case SCALAR -> requireNonNull(Scalar.of(type.raw())).parser().apply(scalar());
          case ARRAY -> array(type);
          case SET, SEQUENCE -> collection(type);
          case MAP -> map(type);
          case OPTIONAL -> optional(type);
          case OBJECT -> object(type.subtype(className()));
        };
    depth--;
    return part;
  }

  private String scalar() {
    StringBuilder scalar = new StringBuilder();
    if (!skip(KeyWriter.EMPTY)) {
      while (skip("\\") || KeyWriter.SYNTAX.indexOf(text.charAt(at)) < 0) {
        scalar.append(text.charAt(at++));
      }
    }
    return scalar.toString();
  }

  private Object array(KeyType type) {
    List<@Nullable Object> elements = new ArrayList<>();
    expect("[");
    each("]", () -> elements.add(part(type.element())));
    Object array = Array.newInstance(type.raw().getComponentType(), elements.size());
    for (int i = 0; i < elements.size(); i++) {
      Array.set(array, i, elements.get(i));
    }
    return array;
  }

  private Object collection(KeyType type) {
    boolean isSet = skip("{");
    if (!isSet) {
      expect("[");
    }
    Collection<@Nullable Object> elements = type.container(isSet ? Set.class : List.class);
    each(isSet ? "}" : "]", () -> elements.add(part(type.element())));
    return elements;
  }

  private Object map(KeyType type) {
    Map<@Nullable Object, @Nullable Object> map = type.container(Map.class);
    expect("{");
    if (!skip("|}")) {
      each(
          "}",
          () -> {
            Object key = part(type.mapKey());
            expect("|");
            map.put(key, part(type.element()));
          });
    }
    return map;
  }

  private Object optional(KeyType type) {
    List<@Nullable Object> content = new ArrayList<>();
    var _ = className();
    each(")", () -> content.add(part(type.element())));
    return content.isEmpty() ? Optional.empty() : Optional.ofNullable(content.getFirst());
  }

  private Object object(KeyType type) {
    ObjectState state = ObjectState.of(type.raw());
    List<ObjectState.Slot> slots = state.slots();
    List<@Nullable Object> values = new ArrayList<>();
    each(")", () -> values.add(part(type.slot(slots.get(values.size())))));
    Checks.argument(values.size() == slots.size(), "too few fields");
    return state.restore(values.toArray());
  }

  private String className() {
    expect("(");
    String name = scalar();
    expect("|");
    return name;
  }

  private void each(String end, Runnable element) {
    if (!skip(end)) {
      do {
        element.run();
      } while (skip(","));
      expect(end);
    }
  }

  private boolean skip(String token) {
    boolean found = text.startsWith(token, at);
    at += found ? token.length() : 0;
    return found;
  }

  private void expect(String token) {
    Checks.argument(skip(token), "bad syntax");
  }
}
