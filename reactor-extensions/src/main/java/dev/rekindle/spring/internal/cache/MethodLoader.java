package dev.rekindle.spring.internal.cache;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.support.CallObserver;
import dev.rekindle.internal.support.CallerBound;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.operators.internal.Reads;
import dev.rekindle.operators.internal.Transactions;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * One caller's method as the loader of one read, and what became of it.
 *
 * @param <I> what is missing: a key, or a set of keys
 * @param <R> the method's result for that
 */
public sealed class MethodLoader<I, R>
    implements Function<I, Mono<R>>, CallObserver, Declined.Expected, EntryTerms.Loader {

  /** Calls the method, and may give the loader the terms of the results. */
  @FunctionalInterface
  public interface Source<I, R> {
    Mono<R> load(I missing, MethodLoader<I, R> loader);
  }

  private static final class Bound<I, R> extends MethodLoader<I, R> implements CallerBound {
    Bound(CallerThread caller, boolean hasTerms, Source<I, R> source) {
      super(caller, hasTerms, source);
    }
  }

  private final @Nullable CallerThread caller;
  private final Source<I, R> source;
  private final @Nullable Map<Object, EntryTerms> terms;
  private volatile boolean invoked;
  private volatile @Nullable Mono<R> running;
  private volatile @Nullable Mono<R> returned;
  private volatile @Nullable R result;
  private volatile @Nullable RuntimeException readFailure;
  private volatile @Nullable RuntimeException storeFailure;

  private MethodLoader(@Nullable CallerThread caller, boolean hasTerms, Source<I, R> source) {
    this.terms = hasTerms ? new ConcurrentHashMap<>(2) : null;
    this.caller = caller;
    this.source = source;
  }

  /** Takes no caller for a reactive method, which needs no thread and can be cancelled. */
  public static <I, R> MethodLoader<I, R> of(
      @Nullable CallerThread caller, boolean hasTerms, Source<I, R> source) {
    return caller != null && caller.isBound()
        ? new Bound<>(caller, hasTerms, source)
        : new MethodLoader<>(caller, hasTerms, source);
  }

  /** Reads a key with a loader that has no annotation, and so no "unless" and no error handler. */
  static Mono<Object> get(
      ReactiveCache<Object, Object> cache,
      Object key,
      Mono<Object> source,
      @Nullable CallerThread caller) {
    Mono<Object> read =
        Mono.deferContextual(context -> {
          MethodLoader<Object, Object> loader = of(caller, false, (_, _) -> source);
          return Reads.get(cache, key, loader, context)
              .onErrorResume(Declined.class, _ -> get(cache, key, source, caller))
              .onErrorResume(
                  LoadTimeoutException.class,
                  late ->
                      Objects.requireNonNullElse(loader.outcomeDespite(late), Mono.error(late)));
        });
    return caller == null ? read : caller.unlessWithdrawn(read, source);
  }

  @Override
  public Mono<R> apply(I missing) {
    invoked = true;
    returned = null;
    Mono<R> load =
        Mono.defer(() -> source.load(missing, this))
            .doOnSuccess(value -> {
              result = value;
              returned = Mono.justOrEmpty(value);
            });
    if (caller == null) {
      // In a transaction the subscriber's own code may follow on the same stack.
      return Mono.deferContextual(
          context -> Transactions.isActive(context) ? load : EnclosingLoad.around(load));
    }
    // The method runs on when the load is given up, so its result is kept for its caller.
    Mono<R> kept = load.cache();
    running = kept;
    return kept;
  }

  public boolean wasInvoked() {
    return invoked;
  }

  /**
   * Returns the method's own outcome, if the read's failure must not cost its caller that: because
   * the method has returned, or because it has only outlasted the load timeout.
   */
  public @Nullable Mono<R> outcomeDespite(Throwable failure) {
    Mono<R> own = returned;
    return own == null && failure instanceof LoadTimeoutException ? running : own;
  }

  /** Returns what the method last returned. */
  public @Nullable R result() {
    return result;
  }

  /** Returns the failure of Redis that kept the read from the cache, if it went on despite one. */
  public @Nullable RuntimeException readFailure() {
    return readFailure;
  }

  /** Returns the failure of Redis that kept the result out of the cache, if there was one. */
  public @Nullable RuntimeException storeFailure() {
    return storeFailure;
  }

  public void setTerms(Object key, EntryTerms ofResult) {
    Objects.requireNonNull(terms).put(key, ofResult);
  }

  @Override
  public boolean hasTerms() {
    return terms != null;
  }

  @Override
  public EntryTerms termsOf(Object key) {
    return terms == null ? EntryTerms.NONE : terms.getOrDefault(key, EntryTerms.NONE);
  }

  @Override
  public void waitsForAnother() {
    if (caller != null) {
      caller.waitsForAnother();
    }
  }

  @Override
  public void fellBack(RuntimeException failure) {
    if (returned == null) {
      readFailure = failure;
    } else {
      storeFailure = failure;
    }
  }
}
