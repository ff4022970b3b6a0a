package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.near.NearCache;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.ContextView;

/**
 * One {@code getAll}. Each key is an ordinary call, whose load is a place in a {@link BulkLoad}.
 * That starts once no key is still waiting for Redis. It never waits for another load, so
 * overlapping sets cannot deadlock. After {@link #start}, its state belongs to the loop.
 */
final class BulkGet<K, V> {
  private static final long LINGER_MILLIS = 3;

  private final Lookups<K, V> lookups;
  private final Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader;
  private final Emitter<Map<K, V>> emitter;
  private final Map<K, @Nullable V> values;
  private final List<Part> parts;
  private @Nullable BulkLoad<K, V> filling;
  private int undecided;
  private int unanswered;
  private boolean anyEmpty;
  private boolean failed;

  BulkGet(
      Lookups<K, V> lookups,
      int keys,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader,
      MonoSink<Map<K, V>> sink) {
    this.lookups = lookups;
    this.loader = loader;
    this.emitter = new Emitter<>(lookups, sink);
    this.values = new LinkedHashMap<>(keys + keys / 3 + 1);
    this.parts = new ArrayList<>(keys);
  }

  void start(Collection<? extends K> keys) {
    for (K key : keys) {
      int known = values.size();
      values.putIfAbsent(requireNonNull(key, "key"), null);
      if (values.size() > known) {
        NearCache.Held<V> held = lookups.nearHit(key, true);
        if (held == null) {
          parts.add(new Part(key));
        } else {
          found(key, held.value());
        }
      }
    }
    undecided = parts.size();
    unanswered = parts.size();
    if (parts.isEmpty()) {
      emitter.sink.success(result());
      return;
    }
    lookups.admission.enter(parts.size());
    lookups.loop.execute(() -> parts.forEach(lookups::admit));
    emitter.sink.onCancel(this::cancel);
  }

  private void cancel() {
    lookups.loop.execute(() -> parts.forEach(Call::cancel));
  }

  private void found(K key, @Nullable V value) {
    if (value == null) {
      anyEmpty = true;
    } else {
      values.put(key, value);
    }
  }

  @SuppressWarnings("NullAway") // The nulls are removed.
  private Map<K, V> result() {
    if (anyEmpty) {
      values.values().removeIf(Objects::isNull);
    }
    return Collections.unmodifiableMap(values);
  }

  private Mono<V> placeFor(K key) {
    if (filling == null) {
      filling =
          new BulkLoad<>(
              lookups.loop,
              keys ->
                  lookups.loads.run(keys, emitter.sink.contextView(), () -> loader.apply(keys)));
      loadIfDecided(true);
    }
    return filling.add(key);
  }

  private void loadIfDecided(boolean late) {
    if (undecided == 0 && filling != null) {
      // Keys that one reply leased share the call. Those taken over later trickle in push by push,
      // and would each cost a query of a database that may just have failed.
      if (late) {
        lookups.loop.after(LINGER_MILLIS, this::load);
      } else {
        lookups.loop.execute(this::load);
      }
    }
  }

  private void load() {
    BulkLoad<K, V> full = filling;
    filling = null;
    if (full != null) {
      full.run();
    }
  }

  private final class Part extends Call<K, V> {
    private boolean decided;

    Part(K key) {
      super(key, lookups.encoding.key(key), lookups.admission);
    }

    @Override
    boolean hasLoader() {
      return true;
    }

    @Override
    Mono<V> load() {
      return placeFor(key);
    }

    @Override
    ContextView context() {
      return emitter.sink.contextView();
    }

    @Override
    void parked() {
      if (!decided) {
        decided = true;
        undecided--;
        loadIfDecided(false);
      }
    }

    @Override
    void emit(@Nullable V value) {
      found(key, value);
      if (--unanswered == 0) {
        emitter.success(result());
      }
    }

    @Override
    void emitError(Throwable error) {
      if (!failed) {
        failed = true;
        BulkGet.this.cancel();
        emitter.error(error);
      }
    }
  }
}
