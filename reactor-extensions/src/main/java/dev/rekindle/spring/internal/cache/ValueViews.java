package dev.rekindle.spring.internal.cache;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * The caches behind a name that no bean declares. They share its keys in Redis.
 *
 * <p>Each type that a method returns has a <em>typed view</em>, to which other methods' entries are
 * misses. Spring's {@code Cache} interface has the <em>untyped view</em>. That one reads the
 * entries of every type known here, and a typed view reads its entries if they are of its type.
 */
final class ValueViews {
  /** Core bounds how often one name is built, and each new type builds two views. */
  private static final int MOST_TYPES_LEARNT = 16;

  private final String name;
  private final ConfiguredCaches configured;
  private final Function<Codec<Object>, CacheBuilder<String, Object>> builders;
  private final Map<Type, ReactiveCache<Object, Object>> typed = new ConcurrentHashMap<>();
  private volatile @Nullable ReactiveCache<Object, Object> untyped;
  private boolean tagged;

  ValueViews(
      String name,
      ConfiguredCaches configured,
      Function<Codec<Object>, CacheBuilder<String, Object>> builders) {
    this.builders = builders;
    this.name = name;
    this.configured = configured;
  }

  ReactiveCache<Object, Object> of(Type type) {
    ReactiveCache<Object, Object> view = type == Object.class ? untyped : typed.get(type);
    return view != null ? view : add(type);
  }

  /** Returns a view that exists already, which is enough to evict. */
  Optional<ReactiveCache<Object, Object>> any() {
    return typed.values().stream().findAny().or(() -> Optional.ofNullable(untyped));
  }

  /** Takes a class that a caller has named, so that its methods' entries elsewhere can be read. */
  void learn(Class<?> type) {
    if (typed.size() < MOST_TYPES_LEARNT
        && type.getTypeParameters().length == 0
        && !type.isInterface()) {
      var _ = of(type);
    }
  }

  /** Returns a typed view for a value, which takes classes that the untyped view does not allow. */
  Optional<ReactiveCache<Object, Object>> typedFor(Object value) {
    return admitting(value)
        .or(() -> {
          learn(value.getClass());
          return admitting(value);
        });
  }

  private Optional<ReactiveCache<Object, Object>> admitting(Object value) {
    return typed.keySet().stream()
        .filter(type -> configured.stored(type).admits(value))
        .findAny()
        .map(typed::get);
  }

  synchronized void enableTags() {
    if (!tagged) {
      tagged = true;
      typed.replaceAll((type, _) -> buildTyped(configured.stored(type)));
      untyped = null;
    }
  }

  private synchronized ReactiveCache<Object, Object> add(Type type) {
    if (type != Object.class) {
      ReactiveCache<Object, Object> view =
          typed.computeIfAbsent(type, _ -> buildTyped(configured.stored(type)));
      untyped = null;
      return view;
    }
    ReactiveCache<Object, Object> view = untyped;
    if (view == null) {
      view = buildUntyped();
      untyped = view;
    }
    return view;
  }

  private ReactiveCache<Object, Object> buildTyped(StoredType own) {
    CacheBuilder<String, Object> builder = builder(own);
    StoredType any = configured.stored(Object.class);
    builder.upgrade(any.mark(schemaVersion()), any.codec(), only(own::admits));
    readUnqualified(builder, own);
    return NamedCache.untyped(builder.build());
  }

  private ReactiveCache<Object, Object> buildUntyped() {
    CacheBuilder<String, Object> builder = builder(configured.stored(Object.class));
    for (Type type : typed.keySet()) {
      StoredType other = configured.stored(type);
      readUnqualified(builder, other);
      builder.upgrade(other.mark(schemaVersion()), other.codec(), Function.identity());
    }
    return NamedCache.untyped(builder.build());
  }

  /** Reads what version 0.1 stored for a type, unless another type here could have stored it. */
  private void readUnqualified(CacheBuilder<String, Object> builder, StoredType own) {
    int mark = own.unqualifiedMark(schemaVersion());
    Predicate<Type> namesake =
        type ->
            !type.equals(own.type())
                && configured.stored(type).unqualifiedMark(schemaVersion()) == mark;
    builder.upgrade(mark, own.codec(), only(_ -> typed.keySet().stream().noneMatch(namesake)));
  }

  private static Function<Object, Object> only(Predicate<Object> rule) {
    return value -> {
      Assert.state(rule.test(value), "the entry is of another type");
      return value;
    };
  }

  int schemaVersion() {
    return configured.schemaVersion(name);
  }

  private CacheBuilder<String, Object> builder(StoredType type) {
    CacheBuilder<String, Object> builder =
        builders.apply(type.codec()).schemaVersion(type.mark(schemaVersion()));
    // Each entry gets the tags of the method that stores it.
    return tagged ? builder.tags((_, _) -> List.of()) : builder;
  }
}
