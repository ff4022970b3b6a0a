package dev.rekindle.spring.internal.aop;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.OverloadedException;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.LoadCycleException;
import dev.rekindle.operators.internal.Reads;
import dev.rekindle.spring.internal.aop.Operation.Target;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheErrorHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A {@code @Cacheable} read of one key in one cache, with the method as its loader. */
final class Lookup {
  /** Calls that take leases in several caches take them in one order, so none can deadlock. */
  private static final Comparator<Lookup> LEASE_ORDER =
      Comparator.<Lookup, String>comparing(lookup -> lookup.target.cache().getName())
          .thenComparing(lookup -> lookup.cacheKey.toString());

  private final Step step;
  private final Target target;
  private final Object key;
  private final Object cacheKey;
  private final CacheErrorHandler errorHandler;

  Lookup(Step step, Target target, Object key, CacheErrorHandler errorHandler) {
    this.step = step;
    this.target = target;
    this.key = key;
    this.cacheKey = target.cache().key(key);
    this.errorHandler = errorHandler;
  }

  /** Emits the first hit. If there is none, one call of the method fills every cache. */
  static Mono<Object> first(List<Lookup> lookups, Mono<Object> method) {
    if (lookups.size() == 1) {
      return lookups.get(0).through(method);
    }
    TreeSet<Lookup> distinct = new TreeSet<>(LEASE_ORDER);
    distinct.addAll(lookups);
    Mono<Object> load = method;
    for (Lookup lookup : distinct) {
      load = lookup.through(load);
    }
    return Flux.fromIterable(lookups).concatMap(Lookup::peek, 0).next().switchIfEmpty(load);
  }

  /** A failure is left for the load that follows to report. */
  private Mono<Object> peek() {
    return Mono.deferContextual(context -> Reads.peek(target.view(), cacheKey, context))
        .onErrorComplete(RekindleException.class);
  }

  private Mono<Object> through(Mono<Object> method) {
    return Mono.deferContextual(context -> new Attempt(method, context).read());
  }

  /** Ends a load whose result {@code unless} keeps out of the cache. */
  private static final class Vetoed extends Declined {
    private static final long serialVersionUID = 1L;
    final boolean empty;
    final long startedAt;

    Vetoed(boolean empty, long startedAt) {
      this.empty = empty;
      this.startedAt = startedAt;
    }
  }

  /** One subscription, and its loader. */
  private final class Attempt implements Function<Object, Mono<Object>>, Declined.Expected {
    private final Mono<Object> method;
    private final ContextView context;
    private final long subscribedAt = step.operation.unless == null ? 0 : System.nanoTime();
    private volatile boolean invoked;

    @SuppressWarnings("NullableOptional") // Null until the method has returned; it may be empty.
    private volatile @Nullable Optional<Object> own;

    Attempt(Mono<Object> method, ContextView context) {
      this.method = method;
      this.context = context;
    }

    Mono<Object> read() {
      return Reads.get(target.view(), cacheKey, this, context).onErrorResume(this::recover);
    }

    @Override
    public Mono<Object> apply(Object ignored) {
      long startedAt = System.nanoTime();
      invoked = true;
      return method
          .singleOptional()
          .handle((result, sink) -> {
            own = result;
            if (step.vetoes(result.orElse(null))) {
              sink.error(new Vetoed(result.isEmpty(), startedAt));
            } else {
              result.ifPresent(sink::next);
            }
          });
    }

    private Mono<Object> recover(Throwable error) {
      Optional<Object> result = own;
      if (error instanceof Vetoed vetoed) {
        return result != null ? Mono.justOrEmpty(result) : afterAnothersVeto(vetoed);
      }
      if (error instanceof LoadCycleException && !invoked) {
        return method; // An outer method with the same cache and key will store its own result.
      }
      // The bounds on loads protect the database, so no error handler may get around them.
      if (!(error instanceof RekindleException failure)
          || error instanceof LoadTimeoutException
          || error instanceof OverloadedException
          || (invoked && result == null)) {
        return Mono.error(error);
      }
      if (result == null) {
        errorHandler.handleCacheGetError(failure, target.cache(), key);
        return method;
      }
      errorHandler.handleCachePutError(failure, target.cache(), key, result.orElse(null));
      return Mono.justOrEmpty(result);
    }

    /**
     * A vetoed value may be meant for its caller alone, so the others call the method themselves.
     * "Nothing" is shared, but only if the method was called after this subscription began: it
     * could otherwise predate a write that the subscriber has seen.
     */
    private Mono<Object> afterAnothersVeto(Vetoed vetoed) {
      if (!vetoed.empty || step.operation.unless == null) {
        return method;
      }
      return vetoed.startedAt - subscribedAt >= 0 ? Mono.empty() : read();
    }
  }
}
