package dev.rekindle.spring.internal.aop;

import dev.rekindle.spring.internal.cache.CallerThread;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The reads of one call, with its method as their loader. */
@FunctionalInterface
interface Lookup {

  /**
   * The method itself.
   *
   * @param arguments those of the call
   * @param invoker calls the method with any arguments, on each subscription
   * @param caller null for a reactive method
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Body(
      @Nullable Object[] arguments,
      Function<@Nullable Object[], Mono<Object>> invoker,
      @Nullable CallerThread caller) {

    Mono<Object> call() {
      return invoker.apply(arguments);
    }

    /** Returns a body that gives this result, however it is called. */
    Body replacedBy(Mono<Object> result) {
      return new Body(arguments, _ -> result, caller);
    }
  }

  /** Emits the call's result, from the caches or from the method. */
  Mono<Object> through(Body method);

  /** Emits the result in the same form, from the method alone. */
  default Mono<Object> uncached(Body method) {
    return method.call();
  }
}
