package dev.rekindle.spring.internal.aop;

import static dev.rekindle.spring.internal.aop.CacheExpression.NO_RESULT;
import static dev.rekindle.spring.internal.aop.CacheExpression.UNKNOWN_RESULT;

import dev.rekindle.RekindleException;
import dev.rekindle.operators.internal.CacheUpdate;
import dev.rekindle.operators.internal.InOrder;
import dev.rekindle.operators.internal.Transactions;
import dev.rekindle.spring.internal.aop.CacheExpression.NeedsResult;
import dev.rekindle.spring.internal.aop.Operation.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheErrorHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The puts and evictions of one call, in Spring's order. */
final class Writes {
  private final CachedMethod method;
  private final CacheErrorHandler errorHandler;
  private final List<CacheUpdate> early = new ArrayList<>();
  private final List<Step> evictions = new ArrayList<>();
  private final List<Put> puts = new ArrayList<>();

  /** As in Spring, a put's condition is decided before the call unless it needs the result. */
  private record Put(Step step, boolean decided) {}

  Writes(CachedMethod method, List<Step> steps) {
    this.method = method;
    this.errorHandler = method.errorHandler;
    for (Step step : steps) {
      switch (step.operation.kind) {
        case EVICT_BEFORE -> early.addAll(evictions(step, NO_RESULT));
        case EVICT_AFTER -> evictions.add(step);
        case PUT -> addPut(step);
        default -> {}
      }
    }
  }

  private void addPut(Step step) {
    try {
      if (step.applies(UNKNOWN_RESULT)) {
        puts.add(new Put(step, true));
      }
    } catch (NeedsResult e) {
      puts.add(new Put(step, false));
    }
  }

  /** Returns whether the method must run even on a hit. */
  boolean hasPut() {
    return !puts.isEmpty();
  }

  /** Evicts at once. Until a transaction commits others reload the old row, so it evicts again. */
  Mono<Void> before() {
    return each(
        Flux.fromIterable(early),
        update ->
            update
                .certain()
                .then(
                    Mono.deferContextual(context ->
                        Transactions.isActive(context) ? update.submit() : Mono.empty())));
  }

  /** Evaluates all expressions and keys on this thread, whose thread-locals they may read. */
  Mono<Void> after(Optional<Object> result) {
    Object value = result.orElse(null);
    // Spring unwraps an Optional for puts, but not for evictions.
    Object returned = method.returnType.isOptional ? result : value;
    List<Mono<Void>> steps = new ArrayList<>();
    puts.forEach(put -> plan(steps, () -> puts(put, value)));
    evictions.forEach(step -> plan(steps, () -> evictions(step, returned)));
    return InOrder.run(Flux.fromIterable(steps));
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
  Mono<Void> failed(Throwable error) {
    return error instanceof RekindleException ? abandoned() : Mono.empty();
  }

  /** For a call that was given up: drops the keys that can be told without its result. */
  Mono<Void> abandoned() {
    return each(
        Flux.fromIterable(puts)
            .map(Put::step)
            .concatWith(Flux.fromIterable(evictions))
            .concatMap(step ->
                Flux.defer(() -> Flux.fromIterable(evictions(step, UNKNOWN_RESULT)))
                    .onErrorComplete()),
        CacheUpdate::submitInDoubt);
  }

  private static Mono<Void> each(Flux<CacheUpdate> updates, Function<CacheUpdate, Mono<Void>> run) {
    return InOrder.run(updates.map(run));
  }

  private List<CacheUpdate> puts(Put put, @Nullable Object value) {
    Step step = put.step();
    if (!(put.decided() || step.applies(value)) || step.vetoes(value)) {
      return List.of();
    }
    Object key = step.key(value);
    List<CacheUpdate> updates = new ArrayList<>();
    for (Target target : step.targets()) {
      updates.add(
          handled(
              value == null
                  ? target.cache().eviction(key)
                  : CacheUpdate.put(target.view(), target.cache().key(key), value),
              error -> errorHandler.handleCachePutError(error, target.cache(), key, value)));
    }
    return List.copyOf(updates);
  }

  private List<CacheUpdate> evictions(Step step, @Nullable Object result) {
    if (!step.applies(result)) {
      return List.of();
    }
    Object key = step.operation.allEntries ? null : step.key(result);
    return step.targets().stream()
        .map(Target::cache)
        .map(cache ->
            key == null
                ? handled(cache.clearing(), e -> errorHandler.handleCacheClearError(e, cache))
                : handled(
                    cache.eviction(key), e -> errorHandler.handleCacheEvictError(e, cache, key)))
        .toList();
  }

  private static CacheUpdate handled(CacheUpdate update, Consumer<RuntimeException> handler) {
    return update.onError(error -> Mono.fromRunnable(() -> handler.accept(error)));
  }
}
