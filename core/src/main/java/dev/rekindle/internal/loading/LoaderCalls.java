package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.OverloadedException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.LoadWithdrawn;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Calls a cache's loaders: with the caller's Context, within the bound, intercepted and counted.
 */
final class LoaderCalls {
  final String cacheName;
  private final Loop loop;
  private final Counters counters;
  private final List<LoadInterceptor> interceptors;
  private final @Nullable Permits permits;
  private final @Nullable Scheduler scheduler;

  LoaderCalls(
      Loop loop,
      Scheduler userThread,
      CacheSpec<?, ?> spec,
      Counters counters,
      List<LoadInterceptor> interceptors) {
    this.cacheName = spec.name;
    this.loop = loop;
    this.counters = counters;
    this.interceptors = interceptors;
    this.scheduler = spec.scheduler;
    String refusal =
        "cache \"%s\" is at its maxConcurrentLoads of %d, and no turn came within %d ms"
            .formatted(spec.name, spec.maxConcurrentLoads, spec.maxLoadWaitMillis);
    this.permits =
        spec.maxConcurrentLoads == 0
            ? null
            : new Permits(
                loop,
                userThread,
                spec.maxConcurrentLoads,
                spec.maxLoadWaitMillis,
                () -> new OverloadedException(refusal));
  }

  /**
   * Returns a loader's call, which runs no user code before it is subscribed to. For the loop only.
   */
  <T> Mono<T> call(
      WaitNode load, ContextView context, Supplier<? extends Mono<? extends T>> loader) {
    Mono<T> call = Mono.defer(() -> intercepted(counted(loader)));
    if (scheduler != null) {
      call = call.subscribeOn(scheduler);
    }
    // A nested load that waited for a turn could be waiting for its own parent's.
    if (permits != null && !load.isAwaitedByItsCache()) {
      Permits.Ticket ticket = permits.ticket();
      load.whenAwaitedByItsCache(ticket::hurry);
      call = ticket.guard(call);
    }
    // The loop is the key, so that each Rekindle finds only nodes that belong to its own.
    return call.contextWrite(_ -> Context.of(context).put(loop, load));
  }

  /** Returns the load whose loader has this Context, or null. */
  @Nullable WaitNode enclosingLoad(ContextView context) {
    return context.getOrDefault(loop, null);
  }

  private <T> Mono<T> intercepted(Mono<T> load) {
    Mono<T> wrapped = load;
    for (int i = interceptors.size() - 1; i >= 0; i--) {
      wrapped = interceptors.get(i).around(cacheName, wrapped);
    }
    return wrapped;
  }

  private <T> Mono<T> counted(Supplier<? extends Mono<? extends T>> loader) {
    return Mono.defer(() -> {
      long start = loop.nanos();
      return Mono.<T>defer(
              () -> requireNonNull(loader.get(), "the loader returned null instead of a Mono"))
          .doOnSuccess(_ -> count(counters.loads, start))
          .doOnError(error -> {
            if (!(error instanceof LoadWithdrawn)) {
              count(error instanceof Declined ? counters.loads : counters.loadFailures, start);
            }
          });
    });
  }

  private void count(LongAdder outcome, long start) {
    counters.loadNanos.add(loop.nanos() - start);
    outcome.increment();
  }

  /** Asks the interceptors, so it is not for the loop. */
  boolean isPrivate(ContextView context) {
    for (int i = 0; i < interceptors.size(); i++) {
      if (interceptors.get(i).isPrivate(context)) {
        return true;
      }
    }
    return false;
  }
}
