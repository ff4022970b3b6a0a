package dev.rekindle.spring.internal.aop;

import static dev.rekindle.spring.internal.aop.CacheExpression.NO_RESULT;

import dev.rekindle.operators.internal.InOrder;
import dev.rekindle.operators.internal.SourceWrites;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Kind;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Target;
import dev.rekindle.spring.internal.aop.Lookup.Body;
import dev.rekindle.spring.internal.cache.CallerThread;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;

/**
 * One call of an annotated method: early evictions, then the lookup with the method as its loader,
 * then the other updates. Whatever the method returns, the lookup sees a {@code Mono} of the value.
 */
final class InterceptedCall {
  private final CachedMethod method;
  private final ReturnType returnType;
  private final ProxyMethodInvocation invocation;
  private final @Nullable Lookup lookup;
  private final @Nullable CallUpdates updates;

  InterceptedCall(
      CachedMethod method, ProxyMethodInvocation invocation, List<BoundOperation> operations) {
    this.method = method;
    this.returnType = method.returnType;
    this.invocation = invocation;
    this.updates = method.onlyReads ? null : new CallUpdates(method, operations);
    this.lookup = method.ids == null ? byKey(operations) : byId(operations.getFirst(), method.ids);
  }

  private static @Nullable Lookup byKey(List<BoundOperation> operations) {
    List<KeyLookup> lookups = new ArrayList<>(1);
    for (BoundOperation operation : operations) {
      if (operation.declared.kind == Kind.READ && operation.applies(NO_RESULT)) {
        Object key = operation.key(NO_RESULT);
        for (Target target : operation.targets()) {
          lookups.add(new KeyLookup(operation, target, key));
        }
      }
    }
    lookups.removeIf(KeyLookup::isBeingLoadedHere);
    return lookups.isEmpty() ? null : KeyLookup.firstOf(lookups);
  }

  private static @Nullable Lookup byId(BoundOperation operation, IdCollection signature) {
    return operation.getArgs()[signature.parameter] instanceof Iterable<?> ids
        ? new EachIdLookup(operation, signature, ids)
        : null;
  }

  @Nullable Object run() throws Throwable {
    if (lookup == null && updates == null) {
      return invocation.proceed();
    }
    return switch (returnType.delivery) {
      case BLOCKING -> blocking();
      case FUTURE -> future();
      case ONE -> returnType.fromPublisher(one());
      case MANY -> returnType.fromPublisher(many());
    };
  }

  /** May run later, on another thread and more than once, which Spring's invocation cannot. */
  private @Nullable Object proceed(@Nullable Object[] arguments) throws Throwable {
    if (updates != null) {
      updates.methodBegins();
    }
    return ExposeInvocationInterceptor.INSTANCE.invoke(
        invocation.invocableClone(arguments.clone()));
  }

  private Publisher<Object> publisher(@Nullable Object[] arguments) {
    try {
      return returnType.toPublisher(proceed(arguments));
    } catch (Throwable error) {
      return Mono.error(error);
    }
  }

  /** With nothing to look up, the method is called at once and keeps its caller's thread-locals. */
  private Mono<Object> one() {
    if (lookup == null) {
      return withUpdates(Mono.from(publisher(invocation.getArguments())));
    }
    return withUpdates(
        read(
            new Body(
                invocation.getArguments(),
                arguments -> Mono.defer(() -> Mono.from(publisher(arguments))),
                null)));
  }

  private Flux<Object> many() {
    CallUpdates writes = updates;
    if (writes == null || lookup != null) {
      Body body =
          new Body(
              invocation.getArguments(),
              arguments -> Flux.defer(() -> publisher(arguments)).collectList().map(List::copyOf),
              null);
      return withUpdates(read(body)).flatMapIterable(list -> (List<?>) list);
    }
    Flux<Object> elements = Flux.from(publisher(invocation.getArguments()));
    // Not thenMany, which can lose a request that comes from another thread as the evictions end.
    return InOrder.run(writes.before())
        .thenReturn(elements)
        .flatMapMany(source -> {
          List<Object> seen = new ArrayList<>();
          return SourceWrites.flux(
              method.needsResult ? source.doOnNext(seen::add) : source,
              Mono.defer(() -> InOrder.run(writes.after(Optional.of(seen)))),
              error -> InOrder.run(writes.failed(error)),
              Mono.defer(() -> InOrder.run(writes.abandoned())));
        });
  }

  private CompletableFuture<Object> future() {
    CallerThread caller = new CallerThread(method.propagation);
    Body body =
        new Body(
            invocation.getArguments(),
            arguments ->
                caller
                    .call(() -> proceed(arguments))
                    // Not cancelled, as the method may have given its future to others too.
                    .flatMap(future ->
                        Mono.fromFuture(((CompletionStage<?>) future).toCompletableFuture(), true)),
            caller);
    return caller.start(withUpdates(readFor(caller, body)), hasPut());
  }

  private @Nullable Object blocking() throws Throwable {
    if (updates == null) {
      return readOrCall();
    }
    CallerThread.write(updates.before());
    updates.methodBegins();
    Object returned;
    try {
      returned = readOrCall();
    } catch (Throwable error) {
      CallerThread.write(updates.failed(error));
      throw error;
    }
    CallerThread.write(updates.after(Optional.ofNullable(unwrap(returned))));
    return returned;
  }

  private @Nullable Object readOrCall() throws Throwable {
    if (lookup == null) {
      return invocation.proceed();
    }
    Object value = CallerThread.mayBlock() ? readAndWait() : callUncached(lookup);
    return returnType.isOptional ? Optional.ofNullable(value) : value;
  }

  private @Nullable Object readAndWait() throws Throwable {
    CallerThread caller = new CallerThread(method.propagation);
    Body body =
        new Body(
            invocation.getArguments(),
            arguments -> caller.call(() -> unwrap(proceed(arguments))),
            caller);
    return caller.await(readFor(caller, body));
  }

  /** Nothing here is asynchronous, so the subscription has ended when it returns. */
  private @Nullable Object callUncached(Lookup reads) throws Throwable {
    method.warnOfBypass();
    Body body = new Body(invocation.getArguments(), this::callNow, null);
    Signal<Object> end = reads.uncached(body).materialize().toFuture().resultNow();
    Throwable error = end.getThrowable();
    if (error != null) {
      throw error;
    }
    return end.get();
  }

  private Mono<Object> callNow(@Nullable Object[] arguments) {
    try {
      return Mono.justOrEmpty(unwrap(proceed(arguments)));
    } catch (Throwable error) {
      return Mono.error(error);
    }
  }

  private @Nullable Object unwrap(@Nullable Object returned) {
    return returnType.isOptional ? ObjectUtils.unwrapOptional(returned) : returned;
  }

  private boolean hasPut() {
    return updates != null && updates.hasPut();
  }

  private Mono<Object> readFor(CallerThread caller, Body body) {
    return caller.unlessWithdrawn(
        read(body), lookup == null || hasPut() ? body.call() : lookup.uncached(body));
  }

  private Mono<Object> read(Body body) {
    Lookup reads = lookup;
    if (reads == null) {
      return body.call();
    }
    if (!hasPut()) {
      return reads.through(body);
    }
    // For a put, the method runs even on a hit.
    return Mono.defer(() -> {
      AtomicReference<Mono<Object>> result = new AtomicReference<>(body.call());
      return reads
          .through(body.replacedBy(body.call().doOnSuccess(it -> result.set(Mono.justOrEmpty(it)))))
          .then(Mono.defer(result::get));
    });
  }

  private Mono<Object> withUpdates(Mono<Object> result) {
    CallUpdates writes = updates;
    if (writes == null) {
      return result;
    }
    return InOrder.run(writes.before())
        .then(
            SourceWrites.mono(
                result,
                value -> InOrder.run(writes.after(value)),
                error -> InOrder.run(writes.failed(error)),
                Mono.defer(() -> InOrder.run(writes.abandoned()))));
  }
}
