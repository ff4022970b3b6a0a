package dev.rekindle.spring.internal.aop;

import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.operators.internal.Reads;
import dev.rekindle.spring.internal.aop.DeclaredOperation.Target;
import dev.rekindle.spring.internal.cache.EnclosingLoad;
import dev.rekindle.spring.internal.cache.MethodLoader;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A {@code @Cacheable} read of one key in one cache. */
final class KeyLookup implements Lookup {
  /** Calls that take leases in several caches take them in one order, so none can deadlock. */
  private static final Comparator<KeyLookup> LEASE_ORDER =
      Comparator.<KeyLookup, String>comparing(lookup -> lookup.target.cache().getName())
          .thenComparing(lookup -> lookup.cacheKey.toString());

  private final BoundOperation operation;
  private final Target target;
  private final Object key;
  private final Object cacheKey;

  /** Is in the Context of a load of this key. */
  private record Loading(Object cache, Object cacheKey) {}

  KeyLookup(BoundOperation operation, Target target, Object key) {
    this.operation = operation;
    this.target = target;
    this.key = key;
    this.cacheKey = target.cache().key(key);
  }

  /** Returns whether this thread is loading the key, in an outer method that will store it. */
  boolean isBeingLoadedHere() {
    ContextView enclosing = EnclosingLoad.context();
    return !enclosing.isEmpty() && enclosing.hasKey(new Loading(target.cache(), cacheKey));
  }

  /** Emits the first hit. If there is none, one call of the method fills every cache. */
  static Lookup firstOf(List<KeyLookup> lookups) {
    if (lookups.size() == 1) {
      return lookups.getFirst();
    }
    TreeSet<KeyLookup> distinct = new TreeSet<>(LEASE_ORDER);
    distinct.addAll(lookups);
    return method -> {
      Body load = method;
      for (KeyLookup lookup : distinct) {
        load = load.replacedBy(lookup.through(load));
      }
      return Flux.fromIterable(lookups)
          .concatMap(KeyLookup::peek, 0)
          .next()
          .switchIfEmpty(load.call().singleOptional())
          .flatMap(Mono::justOrEmpty);
    };
  }

  /** A failure is left for the load that follows to report. */
  private Mono<Optional<Object>> peek() {
    return inOrder(Mono.deferContextual(context -> Reads.peek(target.view(), cacheKey, context)))
        .onErrorComplete(RekindleException.class);
  }

  @Override
  public Mono<Object> through(Body method) {
    return inOrder(Mono.deferContextual(context -> new Attempt(method, context).read()));
  }

  private <T> Mono<T> inOrder(Mono<T> read) {
    return target.cache().order().read(cacheKey, read);
  }

  /** Ends a load whose result {@code unless} keeps out of the cache. */
  private static final class Vetoed extends Declined {
    private static final long serialVersionUID = 1L;
    final transient Attempt owner;
    final transient @Nullable Object result;
    final long startedAt;

    Vetoed(Attempt owner, @Nullable Object result, long startedAt) {
      this.owner = owner;
      this.result = result;
      this.startedAt = startedAt;
    }
  }

  /** One subscription. */
  private final class Attempt {
    private final Body method;
    private final ContextView context;
    private final long subscribedAt = operation.declared.unless == null ? 0 : System.nanoTime();

    Attempt(Body method, ContextView context) {
      this.method = method;
      this.context = context;
    }

    Mono<Object> read() {
      MethodLoader<Object, Object> loader =
          MethodLoader.of(method.caller(), !operation.method.entryRules.isEmpty(), this::load);
      ReadRecovery recovery =
          new ReadRecovery(operation.method.errorHandler, target.cache(), key, loader);
      return Reads.get(target.view(), cacheKey, loader, context)
          .doOnTerminate(recovery::reportFallbacks)
          .onErrorResume(error ->
              error instanceof Vetoed vetoed
                  ? afterVeto(vetoed)
                  : recovery.after(
                      error,
                      method.call(),
                      own -> own.cast(Object.class).onErrorResume(Vetoed.class, this::afterVeto)));
    }

    private Mono<Object> load(Object missing, MethodLoader<Object, Object> loader) {
      long startedAt = System.nanoTime();
      EntryRules rules = operation.method.entryRules;
      return method
          .call()
          .contextWrite(outer -> outer.put(new Loading(target.cache(), cacheKey), true))
          .singleOptional()
          .flatMap(returned -> {
            Object result = returned.orElse(null);
            if (operation.vetoes(result)) {
              return Mono.error(new Vetoed(this, result, startedAt));
            }
            if (!rules.isEmpty()) {
              loader.setTerms(missing, rules.terms(operation, result));
            }
            return Mono.justOrEmpty(returned);
          });
    }

    /**
     * A vetoed value may be meant for its caller alone, so the others call the method themselves.
     * "Nothing" is shared, but only if the method was called after this subscription began: it
     * could otherwise predate a write that the subscriber has seen.
     */
    private Mono<Object> afterVeto(Vetoed vetoed) {
      if (equals(vetoed.owner)) {
        return Mono.justOrEmpty(vetoed.result);
      }
      if (vetoed.result != null || operation.declared.unless == null) {
        return method.call();
      }
      return vetoed.startedAt - subscribedAt >= 0 ? Mono.empty() : read();
    }
  }
}
