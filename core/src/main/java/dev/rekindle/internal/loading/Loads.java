package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.OverloadedException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Declined;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Calls a cache's loaders: with the caller's Context, within the bound, intercepted and counted.
 * Thread-safe.
 */
final class Loads {
  /** The keys that a loader and those above it are loading. It travels in the Context. */
  private record Chain(Keyspace cache, Set<?> keys, @Nullable Chain parent) {}

  private final String cacheName;
  private final Keyspace keyspace;
  private final Counters counters;
  private final List<LoadInterceptor> interceptors;
  private final @Nullable Permits permits;
  private final @Nullable Scheduler scheduler;

  Loads(
      Loop loop,
      Keyspace keyspace,
      CacheSpec<?, ?> spec,
      Counters counters,
      List<LoadInterceptor> interceptors) {
    String name = spec.name;
    int bound = spec.maxConcurrentLoads;
    long wait = spec.maxLoadWaitMillis;
    this.cacheName = name;
    this.keyspace = keyspace;
    this.counters = counters;
    this.interceptors = interceptors;
    this.scheduler = spec.scheduler;
    this.permits =
        bound == 0
            ? null
            : new Permits(
                loop,
                bound,
                wait,
                () ->
                    new OverloadedException(
                        "cache \""
                            + name
                            + "\" is at its maxConcurrentLoads of "
                            + bound
                            + ", and no turn came within "
                            + wait
                            + " ms"));
  }

  <T> Mono<T> run(Set<?> keys, ContextView context, Supplier<? extends Mono<? extends T>> loader) {
    Mono<T> load =
        Mono.defer(() -> {
          long start = System.nanoTime();
          return Mono.<T>defer(
                  () -> requireNonNull(loader.get(), "the loader returned null instead of a Mono"))
              .doOnSuccess(value -> count(counters.loads, start))
              .doOnError(error ->
                  count(error instanceof Declined ? counters.loads : counters.loadFailures, start));
        });
    for (int i = interceptors.size() - 1; i >= 0; i--) {
      load = interceptors.get(i).around(cacheName, load);
    }
    if (scheduler != null) {
      load = load.subscribeOn(scheduler);
    }
    // A nested load that waited for a turn could be waiting for its own parent's.
    if (permits != null && !isLoading(context, null)) {
      load = permits.guard(load, keys);
    }
    Context withChain =
        Context.of(context)
            .put(Chain.class, new Chain(keyspace, keys, context.getOrDefault(Chain.class, null)));
    return load.contextWrite(_ -> withChain);
  }

  /**
   * Lets a key's load skip the queue if a loader that holds a turn waits for it. For the loop only.
   */
  void hurryIfNested(ContextView context, Object key) {
    if (permits != null && isLoading(context, null)) {
      permits.hurry(key);
    }
  }

  /** For the loop only. */
  void noLongerUrgent(Object key) {
    if (permits != null) {
      permits.forget(key);
    }
  }

  private void count(LongAdder outcome, long start) {
    counters.loadNanos.add(System.nanoTime() - start);
    outcome.increment();
  }

  /** Returns whether the Context is inside this cache's load of the key, or of any key for null. */
  boolean isLoading(ContextView context, @Nullable Object key) {
    for (Chain chain = context.getOrDefault(Chain.class, null);
        chain != null;
        chain = chain.parent) {
      if (chain.cache.equals(keyspace) && (key == null || chain.keys.contains(key))) {
        return true;
      }
    }
    return false;
  }

  boolean isPrivate(ContextView context) {
    for (int i = 0; i < interceptors.size(); i++) {
      if (interceptors.get(i).isPrivate(context)) {
        return true;
      }
    }
    return false;
  }
}
