package dev.rekindle.spring.internal.aop;

import static dev.rekindle.spring.internal.aop.CacheExpression.NO_RESULT;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.support.Declined;
import dev.rekindle.operators.internal.Reads;
import dev.rekindle.spring.CacheableEach;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Target;
import dev.rekindle.spring.internal.cache.MethodLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

/** The reads of one call of a {@link CacheableEach} method. */
final class EachIdLookup implements Lookup {
  /** One id, and the operation as it would be in a call with just that id. */
  private record Wanted(@Nullable Object id, Object cacheKey, BoundOperation alone) {}

  private final BoundOperation operation;
  private final IdCollection signature;
  private final Target target;
  private final List<Wanted> wanted = new ArrayList<>();
  private final Map<Object, Wanted> byKey = new LinkedHashMap<>();

  EachIdLookup(BoundOperation operation, IdCollection signature, Iterable<?> ids) {
    Assert.state(operation.targets().size() == 1, "@CacheableEach takes one cache");
    this.operation = operation;
    this.signature = signature;
    this.target = operation.targets().getFirst();
    for (Object id : ids) {
      BoundOperation alone = operation.with(signature.parameter, id);
      Wanted one = new Wanted(id, target.cache().key(alone.key(NO_RESULT)), alone);
      wanted.add(one);
      byKey.putIfAbsent(one.cacheKey(), one);
    }
  }

  @Override
  public Mono<Object> through(Body method) {
    return target.cache().order().read(null, Mono.defer(() -> new Attempt(method).read()));
  }

  @Override
  public Mono<Object> uncached(Body method) {
    return Mono.defer(() -> {
      Attempt attempt = new Attempt(method);
      return attempt.loadAll(attempt.newLoader());
    });
  }

  private Object assemble(Map<Object, Object> values) {
    LinkedHashMap<@Nullable Object, @Nullable Object> byId = new LinkedHashMap<>();
    for (Wanted one : wanted) {
      Object value = values.get(one.cacheKey());
      if (value != null) {
        byId.put(one.id(), value);
      }
    }
    return signature.result(byId);
  }

  /** An entity's id is often a Long where the parameter has Integers. */
  private static @Nullable Object comparable(@Nullable Object id) {
    return id instanceof Byte || id instanceof Short || id instanceof Integer
        ? (Object) ((Number) id).longValue()
        : id;
  }

  /** One subscription. */
  private final class Attempt {
    private final Body method;

    /** What the method has returned for each key that it was asked for. */
    private final Map<Object, Optional<Object>> loaded = new ConcurrentHashMap<>();

    Attempt(Body method) {
      this.method = method;
    }

    MethodLoader<Set<Object>, Map<Object, Object>> newLoader() {
      return MethodLoader.of(method.caller(), !operation.method.entryRules.isEmpty(), this::load);
    }

    Mono<Object> loadAll(MethodLoader<?, ?> loader) {
      return Mono.defer(() -> load(byKey.keySet(), loader)).map(EachIdLookup.this::assemble);
    }

    Mono<Object> read() {
      MethodLoader<Set<Object>, Map<Object, Object>> loader = newLoader();
      Object ids = requireNonNull(operation.getArgs()[signature.parameter]);
      ReadRecovery recovery =
          new ReadRecovery(operation.method.errorHandler, target.cache(), ids, loader);
      return Reads.getAll(target.view(), byKey.keySet(), loader)
          .map(EachIdLookup.this::assemble)
          .doOnTerminate(recovery::reportFallbacks)
          .onErrorResume(error ->
              // The load of a method for one id, whose "unless" held.
              error instanceof Declined
                  ? read()
                  : recovery.after(
                      error,
                      loadAll(loader),
                      own -> own.then(Mono.defer(() -> completeLoaded(loader)))));
    }

    /** Adds the other keys' values to those that the method has returned. */
    private Mono<Object> completeLoaded(MethodLoader<Set<Object>, Map<Object, Object>> loader) {
      Set<Object> others = new LinkedHashSet<>(byKey.keySet());
      others.removeAll(loaded.keySet());
      return Reads.getAllUnshared(target.view(), others, keys -> load(keys, loader))
          .map(values -> {
            loaded.forEach((key, value) -> value.ifPresent(it -> values.put(key, it)));
            return assemble(values);
          });
    }

    private Mono<Map<Object, Object>> load(Set<Object> keys, MethodLoader<?, ?> loader) {
      List<@Nullable Object> ids = new ArrayList<>(keys.size());
      Map<@Nullable Object, Wanted> asked = new HashMap<>();
      for (Wanted one : byKey.values()) {
        if (keys.contains(one.cacheKey())) {
          ids.add(one.id());
          asked.put(comparable(one.id()), one);
        }
      }
      @Nullable Object[] arguments = method.arguments().clone();
      arguments[signature.parameter] = signature.argument(ids);
      return method
          .invoker()
          .apply(arguments)
          .map(result -> byCacheKey(result, asked))
          .defaultIfEmpty(Map.of())
          .doOnNext(values -> asked.values().forEach(one -> note(one, values, loader)));
    }

    private void note(Wanted one, Map<Object, Object> values, MethodLoader<?, ?> loader) {
      Object value = values.get(one.cacheKey());
      EntryRules rules = operation.method.entryRules;
      if (!rules.isEmpty()) {
        loader.setTerms(one.cacheKey(), rules.terms(one.alone(), value));
      }
      loaded.put(one.cacheKey(), Optional.ofNullable(value));
    }

    /** A value that fits no id would be dropped, and its id remembered as having none. */
    private Map<Object, Object> byCacheKey(Object result, Map<@Nullable Object, Wanted> asked) {
      Map<Object, Object> values = new HashMap<>();
      signature.split(
          operation,
          result,
          (id, value) -> {
            Wanted one = asked.get(comparable(id));
            if (one == null) {
              throw refusal("a value whose id equals none that it was asked for");
            }
            Object other = value == null ? null : values.put(one.cacheKey(), value);
            if (other != null && !other.equals(value)) {
              throw refusal("two values for one id");
            }
          });
      return values;
    }

    private IllegalStateException refusal(String what) {
      return new IllegalStateException(operation.getMethod() + " returned " + what);
    }
  }
}
