package dev.rekindle.spring.internal.aop;

import static dev.rekindle.spring.internal.aop.CacheExpression.NO_RESULT;

import dev.rekindle.operators.internal.SourceWrites;
import dev.rekindle.spring.internal.aop.Operation.Kind;
import dev.rekindle.spring.internal.aop.Operation.Target;
import dev.rekindle.spring.internal.cache.CallerThread;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ReactiveAdapter;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One call of an annotated method. Whatever it returns, the cache sees a {@code Mono} of the stored
 * value: early evictions, then the lookups with the method as their loader, then the other writes.
 */
final class Call {
  private final CachedMethod method;
  private final ReturnType returnType;
  private final ProxyMethodInvocation invocation;
  private final List<Lookup> lookups = new ArrayList<>(1);
  private final @Nullable Writes writes;

  Call(CachedMethod method, ProxyMethodInvocation invocation, List<Step> steps) {
    this.method = method;
    this.returnType = method.returnType;
    this.invocation = invocation;
    this.writes = method.onlyReads ? null : new Writes(method, steps);
    for (Step step : steps) {
      if (step.operation.kind == Kind.READ && step.applies(NO_RESULT)) {
        Object key = step.key(NO_RESULT);
        for (Target target : step.targets()) {
          lookups.add(new Lookup(step, target, key, method.errorHandler));
        }
      }
    }
  }

  @Nullable Object run() throws Throwable {
    if (lookups.isEmpty() && writes == null) {
      return invocation.proceed();
    }
    ReactiveAdapter adapter = returnType.adapter;
    if (adapter == null) {
      return Schedulers.isInNonBlockingThread() ? withoutWaiting() : blocking();
    }
    return adapter.fromPublisher(
        returnType.isMany ? many(adapter) : cached(single(adapter), Mono::defer));
  }

  /** May run later, on another thread and more than once, which Spring's invocation cannot. */
  private @Nullable Object proceed() throws Throwable {
    return ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone());
  }

  private Publisher<Object> publisher(ReactiveAdapter adapter) {
    try {
      return adapter.toPublisher(proceed());
    } catch (Throwable error) {
      return Mono.error(error);
    }
  }

  private Mono<Object> single(ReactiveAdapter adapter) {
    Mono<Object> result = Mono.defer(() -> Mono.from(publisher(adapter)));
    // The body of such a method often blocks, as under @Async.
    return returnType.isFuture ? result.subscribeOn(Schedulers.boundedElastic()) : result;
  }

  private Flux<Object> many(ReactiveAdapter adapter) {
    Flux<Object> elements = Flux.defer(() -> publisher(adapter));
    if (writes == null || !lookups.isEmpty()) {
      return cached(elements.collectList().map(List::copyOf), Mono::defer)
          .flatMapIterable(list -> (List<?>) list);
    }
    Writes updates = writes;
    return updates
        .before()
        .thenMany(
            Flux.defer(() -> {
              List<Object> seen = new ArrayList<>();
              return SourceWrites.flux(
                  method.needsResult ? elements.doOnNext(seen::add) : elements,
                  Mono.defer(() -> updates.after(Optional.of(seen))),
                  updates::failed,
                  updates.abandoned());
            }));
  }

  private @Nullable Object blocking() {
    CallerThread caller = new CallerThread();
    Mono<Object> source = caller.call(() -> unwrap(proceed()));
    Object value = caller.await(cached(source, caller::defer));
    return returnType.isOptional ? Optional.ofNullable(value) : value;
  }

  /** An event loop cannot wait for a read, so the method runs, and its writes follow unawaited. */
  private @Nullable Object withoutWaiting() throws Throwable {
    if (!lookups.isEmpty()) {
      method.warnOfBypass();
    }
    if (writes == null) {
      return invocation.proceed();
    }
    CallerThread.write(writes.before());
    Object returned = invocation.proceed();
    CallerThread.write(writes.after(Optional.ofNullable(unwrap(returned))));
    return returned;
  }

  private @Nullable Object unwrap(@Nullable Object returned) {
    return returnType.isOptional ? ObjectUtils.unwrapOptional(returned) : returned;
  }

  /** Takes the method, and the way to run code where the method's own would run. */
  private Mono<Object> cached(
      Mono<Object> source, Function<Supplier<Mono<Void>>, Mono<Void>> defer) {
    if (writes == null) {
      return Lookup.first(lookups, source);
    }
    Mono<Object> result = source;
    if (!lookups.isEmpty()) {
      result = writes.hasPut() ? runEvenOnHit(source) : Lookup.first(lookups, source);
    }
    Writes updates = writes;
    return updates
        .before()
        .then(
            SourceWrites.mono(
                result,
                value -> defer.apply(() -> updates.after(value)),
                updates::failed,
                updates.abandoned()));
  }

  private Mono<Object> runEvenOnHit(Mono<Object> source) {
    return Mono.defer(() -> {
      AtomicReference<Mono<Object>> result = new AtomicReference<>(source);
      return Lookup.first(lookups, source.doOnSuccess(it -> result.set(Mono.justOrEmpty(it))))
          .then(Mono.defer(result::get));
    });
  }
}
