package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.Context;

/** Refreshes named keys before they expire. Each has its own cycle: read, refresh if due, sleep. */
final class KeepWarm<K, V> {
  /** How soon an invalidated key is noticed. */
  private static final long LONGEST_SLEEP_MILLIS = 1_000;

  /** How soon the end of another's load is noticed. */
  private static final long LEASED_SLEEP_MILLIS = 100;

  private final Loop loop;
  private final Scheduler userThread;
  private final Encoding<K, V> encoding;
  private final Freshness freshness;
  private final Function<Key, Mono<Reading>> read;
  private final Refresher<K, V> refresher;
  private final LoaderCalls calls;

  KeepWarm(
      Loop loop,
      Scheduler userThread,
      Encoding<K, V> encoding,
      Freshness freshness,
      Function<Key, Mono<Reading>> read,
      Refresher<K, V> refresher,
      LoaderCalls calls) {
    this.loop = loop;
    this.userThread = userThread;
    this.encoding = encoding;
    this.freshness = freshness;
    this.read = read;
    this.refresher = refresher;
    this.calls = calls;
  }

  /** Returns the keys' cycles, which run until they are cancelled. */
  Flux<?> cycles(
      Collection<? extends K> keys,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency) {
    Permits permits =
        new Permits(
            loop, userThread, concurrency, Checks.LONGEST.toMillis(), IllegalStateException::new);
    List<Cycle> cycles =
        new LinkedHashSet<K>(keys).stream().map(key -> new Cycle(key, loader, permits)).toList();
    return Flux.fromIterable(cycles)
        .flatMap(
            cycle -> Mono.defer(cycle::step).flatMap(this::sleep).repeat(),
            Math.max(1, cycles.size()),
            1);
  }

  private Mono<Long> sleep(long millis) {
    return Mono.delay(Duration.ofMillis(millis), loop.scheduler());
  }

  private final class Cycle implements KeyLoader<K, V> {
    private final K key;
    private final Key id;
    private final Function<? super K, ? extends Mono<? extends V>> loader;
    private final Permits permits;

    /** Refreshes in a row that left no fresh entry. */
    private int attempts;

    /** The stamp of the last value that could be decoded. */
    private long readable;

    Cycle(K key, Function<? super K, ? extends Mono<? extends V>> loader, Permits permits) {
      this.key = key;
      this.id = encoding.key(key);
      this.loader = loader;
      this.permits = permits;
    }

    /** Emits how long to sleep. */
    Mono<Long> step() {
      return read.apply(id)
          .publishOn(userThread)
          .flatMap(this::decide)
          .onErrorReturn(Backoff.REFRESH.first());
    }

    private Mono<Long> decide(Reading reading) {
      Entry entry = reading.entry();
      boolean usable = entry != null && isUsable(entry);
      if (entry != null) {
        long fresh =
            usable ? freshness.warmAt(entry.written(), entry.lifetime()) - reading.now() : 0;
        long guarded = entry.guardedUntil() - reading.now();
        if (fresh > 0 || (guarded > 0 && entry.leaseToken() == 0)) {
          attempts = fresh > 0 || usable ? 0 : attempts;
          return Mono.just(Math.min(fresh > 0 ? fresh : guarded, LONGEST_SLEEP_MILLIS));
        }
        if (guarded > 0) {
          attempts = 0;
          return Mono.just(LEASED_SLEEP_MILLIS);
        }
      }
      Mono<Void> refresh =
          Mono.create(ended ->
              loop.execute(() -> refresher.keepWarm(id, entry, usable, this, ended::success)));
      // Without a value to stand in front of, a back-off in Redis is brief or missing.
      Mono<Long> backOff = attempts > 0 ? sleep(Backoff.REFRESH.after(attempts)) : Mono.empty();
      attempts++;
      return backOff.then(permits.ticket().guard(refresh)).thenReturn(1L);
    }

    private boolean isUsable(Entry entry) {
      if (entry.kind() != Entry.Kind.VALUE) {
        return entry.kind() == Entry.Kind.ABSENT;
      }
      if (entry.stamp() != readable && encoding.decode(entry) != null) {
        readable = entry.stamp();
      }
      return entry.stamp() == readable;
    }

    @Override
    public K key() {
      return key;
    }

    @Override
    public Object function() {
      return loader;
    }

    @Override
    public Prepared<V> prepare(WaitNode load) {
      return new Prepared<>(calls.call(load, Context.empty(), () -> loader.apply(key)));
    }
  }
}
