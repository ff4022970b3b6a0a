package dev.rekindle.spring.internal.aop;

import dev.rekindle.spring.CacheableEach;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The signature of a {@link CacheableEach} method: where its ids go in and its values come out. */
final class IdCollection {
  private static final Set<Class<?>> COLLECTIONS =
      Set.of(Iterable.class, Collection.class, List.class, Set.class);

  final int parameter;
  final Type valueType;
  private final Class<?> parameterClass;
  private final Class<?> resultClass;
  private final @Nullable CacheExpression id;

  IdCollection(CacheableEach annotation, ReturnType returnType, ExpressionFactory expressions) {
    Class<?>[] types = expressions.method.getParameterTypes();
    int[] candidates =
        IntStream.range(0, types.length).filter(i -> COLLECTIONS.contains(types[i])).toArray();
    Assert.state(
        candidates.length == 1,
        "@CacheableEach needs exactly one List, Set, Collection or Iterable parameter");
    this.parameter = candidates[0];
    this.parameterClass = types[parameter];
    this.resultClass = returnType.value.toClass();
    boolean isMap = resultClass == Map.class;
    Assert.state(
        (isMap || COLLECTIONS.contains(resultClass)) && !returnType.isOptional,
        "@CacheableEach needs a Map, List, Set, Collection, Iterable, Flux or Flow as the result");
    this.valueType = returnType.value.getGeneric(isMap ? 1 : 0).getType();
    this.id = expressions.key(annotation.id(), true);
    Assert.state(
        isMap == (id == null),
        isMap
            ? "a Map's keys are the ids, so @CacheableEach takes no id"
            : "@CacheableEach needs to know each value's id, as in id = \"#result.id\"");
  }

  /** Returns these ids as the method takes them. */
  Object argument(Collection<@Nullable Object> ids) {
    return collection(parameterClass, ids);
  }

  /** Hands over each id and value in what the method returned. */
  void split(
      BoundOperation call, Object result, BiConsumer<@Nullable Object, @Nullable Object> action) {
    if (id == null) {
      ((Map<?, ?>) result).forEach(action);
      return;
    }
    for (Object value : (Iterable<?>) result) {
      if (value != null) {
        action.accept(id.value(call, value), value);
      }
    }
  }

  /** Returns the values, by their ids, as the method would. */
  Object result(SequencedMap<@Nullable Object, @Nullable Object> values) {
    return id == null ? values : collection(resultClass, values.values());
  }

  private static Object collection(Class<?> type, Collection<@Nullable Object> elements) {
    return type == Set.class ? new LinkedHashSet<>(elements) : new ArrayList<>(elements);
  }
}
