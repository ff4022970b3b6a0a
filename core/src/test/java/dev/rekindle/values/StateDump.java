package dev.rekindle.values;

import static java.util.Comparator.comparing;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.stream.IntStream;

/**
 * Writes out a graph's classes, fields, order and sharing. It has no code in common with the
 * codec's own check, and calls no {@code equals}.
 */
final class StateDump {
  private static final String UNORDERED =
      ".*[.$](HashSet|HashMap|Hashtable|IdentityHashMap|ConcurrentHashMap|KeySetView|Set12|SetN|MapN)";

  private final IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();

  static String of(Object value) {
    return new StateDump().dump(value);
  }

  private String dump(Object value) {
    if (value == null) {
      return "null";
    }
    Class<?> type = value.getClass();
    String name = type.getName().replaceAll("List12|ListN", "List");
    if (isOurs(type) && !type.isArray() && !(value instanceof Enum)) {
      return name + fields(value) + (value instanceof List<?> list ? all(list) : "");
    }
    boolean unordered = name.matches(UNORDERED);
    return name
        + switch (value) {
          case SortedSet<?> set -> order(set.comparator()) + all(set);
          case SortedMap<?, ?> map -> order(map.comparator()) + all(map.entrySet(), true);
          case Map<?, ?> map -> all(unordered ? sorted(map.entrySet()) : map.entrySet(), true);
          case Collection<?> items -> all(unordered ? sorted(items) : items);
          case Optional<?> optional -> dump(optional.orElse(null));
          case Map.Entry<?, ?> entry -> all(List.of(entry), true);
          case Calendar calendar -> calendar.getTimeInMillis() + calendar.getTimeZone().getID();
          case Object array when type.isArray() ->
              all(
                  IntStream.range(0, Array.getLength(array))
                      .mapToObj(i -> Array.get(array, i))
                      .toList());
          default -> "(" + value + ")";
        };
  }

  private static boolean isOurs(Class<?> type) {
    return !type.getModule().isNamed();
  }

  private static String order(Object comparator) {
    return comparator == null ? "" : comparator.getClass().getName();
  }

  private static List<?> sorted(Collection<?> items) {
    return items.stream()
        .sorted(
            comparing(item -> of(item instanceof Map.Entry<?, ?> entry ? entry.getKey() : item)))
        .toList();
  }

  private String all(Collection<?> items) {
    return all(items, false);
  }

  private String all(Collection<?> items, boolean entries) {
    List<String> parts = new ArrayList<>();
    for (Object item : items) {
      parts.add(
          entries && item instanceof Map.Entry<?, ?> entry
              ? dump(entry.getKey()) + "=" + dump(entry.getValue())
              : dump(item));
    }
    return parts.toString();
  }

  private String fields(Object value) {
    Integer earlier = numbers.putIfAbsent(value, numbers.size());
    if (earlier != null) {
      return "#" + earlier;
    }
    List<String> parts = new ArrayList<>();
    for (Class<?> c = value.getClass(); isOurs(c); c = c.getSuperclass()) {
      for (Field field : c.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          try {
            parts.add(field.getName() + ":" + dump(field.get(value)));
          } catch (IllegalAccessException e) {
            throw new LinkageError(field.toString(), e);
          }
        }
      }
    }
    return parts.toString();
  }
}
