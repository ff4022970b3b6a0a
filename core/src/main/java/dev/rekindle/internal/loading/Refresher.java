package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Revalidation;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.LoadWithdrawn;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Starts loads that have no callers, to replace an entry before it is missed. For the loop only.
 */
final class Refresher<K, V> {
  private final SharedLoads<K, V> loads;
  private final LoaderCalls calls;
  private final Admission admission;
  private final Encoding<K, V> encoding;
  private final @Nullable BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>>
      revalidator;

  Refresher(
      SharedLoads<K, V> loads,
      LoaderCalls calls,
      Admission admission,
      Encoding<K, V> encoding,
      @Nullable BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>> revalidator) {
    this.loads = loads;
    this.calls = calls;
    this.admission = admission;
    this.encoding = encoding;
    this.revalidator = revalidator;
  }

  /** Refreshes the entry that a caller is served from, with that caller's loader. */
  void inBackground(Caller<K, V> caller, Entry current) {
    start(caller.id, current, refresh(caller, current, null, () -> {}));
  }

  /**
   * As {@link #inBackground}, but runs {@code onEnd} if it returns true, when the load has ended.
   */
  boolean whileItWaits(Caller<K, V> caller, Entry current, Runnable onEnd) {
    return start(caller.id, current, refresh(caller, current, caller, onEnd));
  }

  /** Loads a key, or revalidates it if it holds a usable value, and then runs {@code onEnd}. */
  void keepWarm(
      Key id, @Nullable Entry current, boolean usable, KeyLoader<K, V> loader, Runnable onEnd) {
    KeyLoader<K, V> overSameEntry =
        usable && current != null ? revalidating(loader, current, Context.empty()) : loader;
    if (!start(
        id, current, new SharedLoad.Refresh<>(loader, overSameEntry, null, leaving(onEnd)))) {
      onEnd.run();
    }
  }

  private SharedLoad.Refresh<K, V> refresh(
      Caller<K, V> caller, Entry current, @Nullable Caller<K, V> waiting, Runnable onEnd) {
    return new SharedLoad.Refresh<>(
        caller, revalidating(caller, current, caller.origin.context()), waiting, leaving(onEnd));
  }

  /** Returns false if the key has a load already, or there is no room for one. */
  private boolean start(Key id, @Nullable Entry current, SharedLoad.Refresh<K, V> refresh) {
    if (loads.isLeasing(id) || loads.isSlow(id) || !admission.tryEnterInBackground()) {
      return false;
    }
    loads.refresh(id, current == null ? 0 : current.stamp(), refresh);
    return true;
  }

  private Runnable leaving(Runnable onEnd) {
    return () -> {
      admission.leave(1);
      onEnd.run();
    };
  }

  private KeyLoader<K, V> revalidating(KeyLoader<K, V> loader, Entry current, ContextView context) {
    return revalidator == null
            || current.kind() != Entry.Kind.VALUE
            || (loader.function() instanceof EntryTerms.Loader own && own.hasTerms())
        ? loader
        : new Revalidating(loader, current, context);
  }

  /**
   * Asks the revalidator about the current value. If that cannot be decoded, the callers who find
   * so load it.
   */
  private final class Revalidating implements KeyLoader<K, V> {
    private final KeyLoader<K, V> loader;
    private final Entry current;
    private final ContextView context;

    Revalidating(KeyLoader<K, V> loader, Entry current, ContextView context) {
      this.loader = loader;
      this.current = current;
      this.context = context;
    }

    @Override
    public K key() {
      return loader.key();
    }

    @Override
    public @Nullable Object function() {
      return loader.function();
    }

    @Override
    public Prepared<V> prepare(WaitNode load) {
      return new Prepared<>(calls.call(load, context, this::revalidate));
    }

    private Mono<V> revalidate() {
      V value = encoding.decode(current);
      if (value == null) {
        return Mono.error(new LoadWithdrawn());
      }
      return requireNonNull(revalidator)
          .apply(key(), value)
          .single()
          .mapNotNull(answer -> answer.isUnchanged() ? value : answer.replacement());
    }
  }
}
