package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.CallObserver;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.MonoSink;

/**
 * One {@code getAll}. Each key is an ordinary caller, whose loader is a place in a {@link
 * BulkLoad}. That starts once every key is <em>decided</em>: answered, or waiting for a loader. It
 * never waits for another load, so overlapping sets cannot deadlock.
 */
final class BulkGet<K, V> {
  private static final long LINGER_MILLIS = 3;

  private final Loop loop;
  private final Supplier<BulkLoad<K, V>> newLoad;
  private final Object loader;
  private final Caller.Origin origin;
  private final MonoSink<Map<K, V>> sink;
  private final Map<K, @Nullable V> values;
  private final List<Part> parts;
  private final AtomicInteger undecided = new AtomicInteger();
  private final AtomicInteger unanswered = new AtomicInteger();
  private final AtomicBoolean failed = new AtomicBoolean();

  // Changed only by the loop.
  private volatile @Nullable BulkLoad<K, V> filling;
  private volatile boolean waitsForAnother;

  BulkGet(
      int keys,
      Object loader,
      Caller.Origin origin,
      MonoSink<Map<K, V>> sink,
      Loop loop,
      Supplier<BulkLoad<K, V>> newLoad) {
    this.loader = loader;
    this.origin = origin;
    this.sink = sink;
    this.loop = loop;
    this.newLoad = newLoad;
    this.values = LinkedHashMap.newLinkedHashMap(keys);
    this.parts = new ArrayList<>(keys);
  }

  /** Gives the key its place in the result, and returns false if it has one already. */
  boolean addKey(K key) {
    int known = values.size();
    values.putIfAbsent(requireNonNull(key, "key"), null);
    return values.size() > known;
  }

  void foundNear(K key, @Nullable V value) {
    values.put(key, value);
  }

  /** Returns the caller for a key that must be read. All are made before the first is started. */
  Caller<K, V> callerFor(K key, Key id) {
    Part part = new Part(key, id);
    parts.add(part);
    undecided.lazySet(parts.size());
    unanswered.lazySet(parts.size());
    return part;
  }

  void cancel() {
    loop.execute(() -> parts.forEach(Caller::cancel));
  }

  @SuppressWarnings("NullAway") // The nulls are removed.
  void complete() {
    parts.forEach(part -> values.put(part.key(), part.value));
    values.values().removeIf(Objects::isNull);
    sink.success(Collections.unmodifiableMap(values));
  }

  private KeyLoader.Prepared<V> placeFor(K key, WaitNode load) {
    BulkLoad<K, V> bulk = filling;
    if (bulk == null) {
      bulk = newLoad.get();
      filling = bulk;
      // Keys that are taken over later trickle in push by push, and would each cost a query of a
      // database that may just have failed.
      if (undecided.get() == 0) {
        loop.after(LINGER_MILLIS, this::load);
      }
    }
    return bulk.add(key, load);
  }

  private void load() {
    BulkLoad<K, V> full = filling;
    filling = null;
    Runnable tell =
        waitsForAnother && loader instanceof CallObserver observer
            ? observer::waitsForAnother
            : () -> {};
    if (full == null) {
      tell.run();
    } else {
      full.run(tell);
    }
  }

  private final class Part extends Caller<K, V> {
    private boolean decided;
    private @Nullable V value;

    Part(K key, Key id) {
      super(key, id, BulkGet.this.origin);
    }

    @Override
    public Object function() {
      return loader;
    }

    @Override
    public Prepared<V> prepare(WaitNode load) {
      return placeFor(key(), load);
    }

    @Override
    void parked() {
      if (!decided) {
        decided = true;
        if (undecided.decrementAndGet() == 0 && (filling != null || waitsForAnother)) {
          loop.execute(BulkGet.this::load);
        }
      }
    }

    @Override
    void parkedBehindAnother() {
      if (!waitsForAnother) {
        waitsForAnother = true;
        if (undecided.get() == 0 && filling == null) {
          loop.execute(BulkGet.this::load);
        }
      }
    }

    @Override
    void emit(@Nullable V answer, boolean knownAbsent) {
      value = answer;
      if (unanswered.decrementAndGet() == 0) {
        complete();
      }
    }

    @Override
    void emitError(Throwable error) {
      if (failed.compareAndSet(false, true)) {
        BulkGet.this.cancel();
        sink.error(error);
      }
    }
  }
}
