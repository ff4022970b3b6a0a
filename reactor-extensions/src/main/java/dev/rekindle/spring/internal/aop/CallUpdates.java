package dev.rekindle.spring.internal.aop;

import static dev.rekindle.spring.internal.aop.CacheExpression.NO_RESULT;
import static dev.rekindle.spring.internal.aop.CacheExpression.UNKNOWN_RESULT;

import dev.rekindle.CodecException;
import dev.rekindle.ExpiringCache;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.operators.internal.CacheUpdate;
import dev.rekindle.spring.internal.aop.CacheExpression.NeedsResult;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Mono;

/** The puts and evictions of one call, in Spring's order. */
final class CallUpdates {
  private final CachedMethod method;
  private final CacheErrorHandler errorHandler;
  private final List<CacheUpdate> early = new ArrayList<>();
  private final List<BoundOperation> evictions = new ArrayList<>();
  private final List<Put> puts = new ArrayList<>();

  private volatile boolean began;
  private volatile long beganNanos;

  /** As in Spring, a put's condition is decided before the call unless it needs the result. */
  private record Put(BoundOperation operation, boolean decided) {}

  CallUpdates(CachedMethod method, List<BoundOperation> operations) {
    this.method = method;
    this.errorHandler = method.errorHandler;
    for (BoundOperation operation : operations) {
      switch (operation.declared.kind) {
        case EVICT_BEFORE -> early.addAll(evictions(operation, NO_RESULT));
        case EVICT_AFTER -> evictions.add(operation);
        case PUT -> addPut(operation);
        default -> {}
      }
    }
  }

  private void addPut(BoundOperation operation) {
    try {
      if (operation.applies(UNKNOWN_RESULT)) {
        puts.add(new Put(operation, true));
      }
    } catch (NeedsResult e) {
      puts.add(new Put(operation, false));
    }
  }

  /**
   * Notes that the method is being called. Its puts yield to any change of their keys from now on.
   */
  void methodBegins() {
    if (!began) {
      beganNanos = System.nanoTime();
      began = true;
    }
  }

  /** Returns whether the method must run even on a hit. */
  boolean hasPut() {
    return !puts.isEmpty();
  }

  /** Evicts at once. As any direct invalidation, it is repeated after a transaction's commit. */
  List<Mono<Void>> before() {
    return early.stream().map(CacheUpdate::certain).toList();
  }

  /** Evaluates all expressions and keys on this thread, whose thread-locals they may read. */
  List<Mono<Void>> after(Optional<Object> result) {
    Object value = result.orElse(null);
    // Spring unwraps an Optional for puts, but not for evictions.
    Object returned = method.returnType.isOptional ? result : value;
    List<Mono<Void>> steps = new ArrayList<>();
    puts.forEach(put -> plan(steps, () -> puts(put, value)));
    evictions.forEach(operation -> plan(steps, () -> evictions(operation, returned)));
    return steps;
  }

  private static void plan(List<Mono<Void>> steps, Supplier<List<CacheUpdate>> updates) {
    try {
      updates.get().forEach(update -> steps.add(update.submit()));
    } catch (RuntimeException e) {
      steps.add(Mono.error(e));
    }
  }

  /**
   * Ends a call that failed. A cache's failure may come from after the commit of the method's
   * transaction, so its write may have happened.
   */
  List<Mono<Void>> failed(Throwable error) {
    return error instanceof RekindleException ? abandoned() : List.of();
  }

  /** For a call that was given up: drops the keys that can be told without its result. */
  List<Mono<Void>> abandoned() {
    return Stream.concat(puts.stream().map(Put::operation), evictions.stream())
        .flatMap(operation -> evictionsWithoutResult(operation).stream())
        .map(CacheUpdate::submitInDoubt)
        .toList();
  }

  private List<CacheUpdate> evictionsWithoutResult(BoundOperation operation) {
    try {
      return evictions(operation, UNKNOWN_RESULT);
    } catch (RuntimeException _) {
      return List.of();
    }
  }

  private List<CacheUpdate> puts(Put put, @Nullable Object value) {
    BoundOperation operation = put.operation();
    if (!(put.decided() || operation.applies(value)) || operation.vetoes(value)) {
      return List.of();
    }
    Object key = operation.key(value);
    EntryTerms terms = method.entryRules.terms(operation, value);
    List<CacheUpdate> updates = new ArrayList<>();
    for (Target target : operation.targets()) {
      updates.add(
          handled(
              value == null ? target.cache().eviction(key) : putOrEvict(target, key, value, terms),
              error -> errorHandler.handleCachePutError(error, target.cache(), key, value)));
    }
    return List.copyOf(updates);
  }

  /** A copy that cannot be kept is no reason to fail a method that has done its work. */
  private CacheUpdate putOrEvict(Target target, Object key, Object value, EntryTerms terms) {
    CacheUpdate put = target.cache().storing(target.view(), key, value, terms, beganNanos);
    if (target.view() instanceof ExpiringCache) {
      return put;
    }
    Mono<Void> eviction = target.view().invalidate(target.cache().key(key));
    return put.onError(error ->
        error instanceof CodecException || error instanceof IllegalArgumentException
            ? eviction.doOnSuccess(_ -> method.warnOfUnstorable(error))
            : Mono.error(error));
  }

  private List<CacheUpdate> evictions(BoundOperation operation, @Nullable Object result) {
    if (!operation.applies(result)) {
      return List.of();
    }
    TagExpressions tags = operation.declared.evictedTags;
    if (tags != null) {
      return tagEvictions(operation, tags.evaluate(operation, ObjectUtils.unwrapOptional(result)));
    }
    Object key = operation.declared.allEntries ? null : operation.key(result);
    return operation.targets().stream()
        .map(Target::cache)
        .map(cache ->
            key == null
                ? handled(cache.clearing(), e -> errorHandler.handleCacheClearError(e, cache))
                : handled(
                    cache.eviction(key), e -> errorHandler.handleCacheEvictError(e, cache, key)))
        .toList();
  }

  private List<CacheUpdate> tagEvictions(BoundOperation operation, List<String> tags) {
    List<CacheUpdate> updates = new ArrayList<>();
    for (Target target : operation.targets()) {
      for (String tag : tags) {
        updates.add(
            handled(
                target.cache().tagEviction(tag),
                error -> errorHandler.handleCacheEvictError(error, target.cache(), tag)));
      }
    }
    return updates;
  }

  private static CacheUpdate handled(CacheUpdate update, Consumer<RuntimeException> handler) {
    return update.onError(error -> Mono.fromRunnable(() -> handler.accept(error)));
  }
}
