package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Refreshes named keys before they expire. Each key has its own cycle: read, refresh if due, sleep.
 */
final class KeepWarm<K, V> {
  /** How soon an invalidated key is noticed. */
  private static final long LONGEST_SLEEP_MILLIS = 1_000;

  /** How soon the end of another's load is noticed. */
  private static final long LEASED_SLEEP_MILLIS = 100;

  private final Lookups<K, V> lookups;
  private final Function<? super K, ? extends Mono<? extends V>> loader;
  private final Permits permits;

  KeepWarm(
      Lookups<K, V> lookups,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency) {
    this.lookups = lookups;
    this.loader = loader;
    this.permits =
        new Permits(
            lookups.loop, concurrency, Checks.LONGEST.toMillis(), IllegalStateException::new);
  }

  Disposable start(Collection<? extends K> keys, Mono<Void> closing) {
    List<Cycle> cycles = new LinkedHashSet<K>(keys).stream().map(Cycle::new).toList();
    return Flux.fromIterable(cycles)
        .flatMap(
            cycle -> Mono.defer(cycle::step).flatMap(this::sleep).repeat(),
            Math.max(1, cycles.size()),
            1)
        .takeUntilOther(closing)
        .subscribe(null, Loop::dropped);
  }

  private Mono<Long> sleep(long millis) {
    return Mono.delay(Duration.ofMillis(millis), lookups.loop.scheduler());
  }

  private final class Cycle {
    private final K key;
    private final Key id;

    /** Refreshes in a row that left no fresh entry. */
    private int attempts;

    /** The stamp of the last value that could be decoded. */
    private long readable;

    Cycle(K key) {
      this.key = key;
      this.id = lookups.encoding.key(key);
    }

    /** Emits how long to sleep. */
    Mono<Long> step() {
      return lookups.fetch(id).flatMap(this::decide).onErrorReturn(Backoff.REFRESH.first());
    }

    private Mono<Long> decide(Reader.Found found) {
      Entry entry = found.entry();
      long now = found.session().now();
      if (entry != null) {
        if (entry.stamp() != readable && lookups.valueOf(entry) != null) {
          readable = entry.stamp();
        }
        boolean usable =
            entry.kind() == Entry.Kind.ABSENT
                || (entry.kind() == Entry.Kind.VALUE && entry.stamp() == readable);
        long fresh = usable ? lookups.freshness.warmAt(entry.written(), entry.lifetime()) - now : 0;
        if (fresh > 0) {
          attempts = 0;
          return Mono.just(Math.min(fresh, LONGEST_SLEEP_MILLIS));
        }
        if (entry.guardedUntil() > now) {
          attempts = 0;
          return Mono.just(
              entry.leaseToken() != 0
                  ? LEASED_SLEEP_MILLIS
                  : Math.min(entry.guardedUntil() - now, LONGEST_SLEEP_MILLIS));
        }
      }
      V value = lookups.valueOf(entry);
      Mono<V> load =
          Mono.defer(
              () -> lookups.loads.run(Set.of(key), Context.empty(), () -> loader.apply(key)));
      Mono<Void> refresh =
          Mono.create(ended ->
              lookups.loop.execute(() ->
                  lookups.flights.refresh(
                      key, id, entry, value, load, Context.empty(), ended::success)));
      // A load that was empty, or a lease that was refused, leaves no back-off in Redis.
      Mono<Long> backOff = attempts > 0 ? sleep(Backoff.REFRESH.after(attempts)) : Mono.empty();
      attempts++;
      return backOff.then(permits.guard(refresh, Set.of())).thenReturn(1L);
    }
  }
}
