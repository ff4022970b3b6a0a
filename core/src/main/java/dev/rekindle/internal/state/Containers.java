package dev.rekindle.internal.state;

import static dev.rekindle.internal.state.Form.Layout.LIST;
import static dev.rekindle.internal.state.Form.Layout.MAP;
import static dev.rekindle.internal.state.Form.Layout.ORDERED_MAP;
import static dev.rekindle.internal.state.Form.Layout.SET;
import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's usual collections, maps and optionals, and its views of them. The rarer ones are {@link
 * SerialForm}s.
 */
@SuppressWarnings({"unchecked", "JdkObsolete", "NonApiType"}) // Any class, with items of any type.
final class Containers {
  private static final Map<Class<?>, Form.Composite> BY_CLASS = new HashMap<>();
  private static final Map<String, Form.Composite> BY_NAME = new HashMap<>();

  static {
    filled(LIST, ArrayList::new);
    filled(LIST, LinkedList::new);
    filled(LIST, ArrayDeque::new);
    filled(LIST, LinkedHashSet::new);
    filled(SET, HashSet::new);
    filled(MAP, HashMap::new);
    filled(MAP, ConcurrentHashMap::new);
    filled(LIST, TreeSet.class, TreeSet::comparator, by -> new TreeSet<>((Comparator<Object>) by));
    filled(
        ORDERED_MAP,
        TreeMap.class,
        TreeMap::comparator,
        by -> new TreeMap<>((Comparator<Object>) by));
    filled(
        ORDERED_MAP,
        LinkedHashMap.class,
        map -> isInAccessOrder(map) ? true : null,
        byAccess -> new LinkedHashMap<>(16, 0.75f, byAccess != null));

    // Stream.toList() makes the same class as List.of(), but takes nulls, also in contains().
    built("List.of", LIST, items -> items.stream().toList(), List.of(), List.of(1));
    built("Set.of", SET, items -> Set.of(items.toArray()), Set.of(), Set.of(1));
    built(
        "Map.of", MAP, items -> Map.copyOf(putAll(items, new HashMap<>())), Map.of(), Map.of(1, 1));
    built(
        "Map.entry", ORDERED_MAP, items -> Map.entry(items.get(0), items.get(1)), Map.entry(1, 1));
    built("Collections.emptyList", LIST, _ -> Collections.emptyList(), Collections.emptyList());
    built("Collections.emptySet", SET, _ -> Collections.emptySet(), Collections.emptySet());
    built("Collections.emptyMap", MAP, _ -> Collections.emptyMap(), Collections.emptyMap());
    built(
        "Collections.singletonList",
        LIST,
        items -> Collections.singletonList(items.getFirst()),
        Collections.singletonList(1));
    built("Optional", LIST, items -> items.stream().findAny(), Optional.empty());
    built(
        "OptionalInt",
        LIST,
        items -> items.stream().mapToInt(Integer.class::cast).findAny(),
        OptionalInt.empty());
    built(
        "OptionalLong",
        LIST,
        items -> items.stream().mapToLong(Long.class::cast).findAny(),
        OptionalLong.empty());
    built(
        "OptionalDouble",
        LIST,
        items -> items.stream().mapToDouble(Double.class::cast).findAny(),
        OptionalDouble.empty());
    add(
        new Built("Arrays.asList", LIST, false, items -> Arrays.asList(items.toArray())),
        Arrays.asList().getClass());
  }

  private Containers() {}

  /** A container that is made empty, from at most one setting, and then filled. */
  private record Filled(
      String name,
      Form.Layout layout,
      Function<Object, @Nullable Object> setting,
      Function<@Nullable Object, Object> empty)
      implements Form.Composite {
    @Override
    public Form.Parts parts(Object value) {
      return new Form.Parts(Stream.ofNullable(setting.apply(value)).toList(), items(value));
    }

    @Override
    public Object allocate(List<? extends @Nullable Object> settings) {
      return empty.apply(settings.isEmpty() ? null : settings.getFirst());
    }

    @Override
    public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
      if (requireNonNull(allocated) instanceof Map<?, ?> map) {
        return putAll(parts.items(), (Map<Object, Object>) map);
      }
      ((Collection<Object>) allocated).addAll(parts.items());
      return allocated;
    }
  }

  /** A container that is made from its items. */
  private record Built(
      String name, Form.Layout layout, boolean immutable, Function<List<?>, Object> factory)
      implements Form.Composite {
    @Override
    public Form.Parts parts(Object value) {
      return new Form.Parts(List.of(), items(value));
    }

    @Override
    public Object complete(@Nullable Object allocated, Form.Parts parts, ClassPolicy classes) {
      return factory.apply(parts.items());
    }
  }

  static Form.@Nullable Composite named(String name) {
    return BY_NAME.get(name);
  }

  static boolean owns(Form.Composite form) {
    return form instanceof Filled || form instanceof Built;
  }

  static @Nullable Form of(Class<?> type) {
    boolean view =
        !BY_CLASS.containsKey(type)
            && !Modifier.isPublic(type.getModifiers())
            && !Serializable.class.isAssignableFrom(type)
            && Stream.of(Collection.class, Map.class, Map.Entry.class)
                .anyMatch(kind -> kind.isAssignableFrom(type));
    return view ? new Form.StandIn(Containers::snapshot) : BY_CLASS.get(type);
  }

  /** Returns a collection or map of its own with what a view shows, in the same order. */
  static Object snapshot(Object view) {
    return switch (view) {
      case SortedSet<?> set -> new TreeSet<>(set);
      case Set<?> set -> new LinkedHashSet<>(set);
      case Collection<?> collection -> new ArrayList<>(collection);
      case SortedMap<?, ?> map -> new TreeMap<>(map);
      case Map<?, ?> map -> new LinkedHashMap<>(map);
      default -> new AbstractMap.SimpleEntry<>((Map.Entry<?, ?>) view);
    };
  }

  static List<? extends @Nullable Object> items(Object container) {
    return switch (container) {
      case List<?> list -> list;
      case Collection<?> collection -> Arrays.asList(collection.toArray());
      case Map<?, ?> map -> {
        List<Object> items = new ArrayList<>(2 * map.size());
        map.forEach((key, value) -> Collections.addAll(items, key, value));
        yield items;
      }
      case Optional<?> optional -> optional.isPresent() ? List.of(optional.get()) : List.of();
      case OptionalInt optional -> optional.stream().boxed().toList();
      case OptionalLong optional -> optional.stream().boxed().toList();
      case OptionalDouble optional -> optional.stream().boxed().toList();
      case Map.Entry<?, ?> entry -> List.of(entry.getKey(), entry.getValue());
      default -> throw new IllegalArgumentException(container.getClass().getName());
    };
  }

  private static Map<Object, Object> putAll(List<?> items, Map<Object, Object> map) {
    for (int i = 0; i < items.size(); i += 2) {
      map.put(items.get(i), items.get(i + 1));
    }
    return map;
  }

  /** The map has no accessor for this, but its clone behaves as it does. */
  private static boolean isInAccessOrder(LinkedHashMap<?, ?> map) {
    LinkedHashMap<Object, Object> probe = (LinkedHashMap<Object, Object>) map.clone();
    probe.clear();
    List.of(1, 2, 1).forEach(key -> probe.put(key, key));
    return probe.firstEntry().getKey().equals(2);
  }

  private static void filled(Form.Layout layout, Supplier<Object> empty) {
    filled(layout, empty.get().getClass(), _ -> null, _ -> empty.get());
  }

  private static <T> void filled(
      Form.Layout layout,
      Class<T> type,
      Function<T, @Nullable Object> setting,
      Function<@Nullable Object, Object> empty) {
    add(new Filled(type.getName(), layout, value -> setting.apply(type.cast(value)), empty), type);
  }

  private static void built(
      String name, Form.Layout layout, Function<List<?>, Object> factory, Object... samples) {
    String stored = samples[0].getClass().getSimpleName().equals(name) ? "java.util." + name : name;
    Built form = new Built(stored, layout, true, factory);
    Arrays.stream(samples).forEach(sample -> add(form, sample.getClass()));
  }

  private static void add(Form.Composite form, Class<?> type) {
    BY_CLASS.put(type, form);
    BY_NAME.put(form.name(), form);
  }
}
