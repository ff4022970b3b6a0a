package dev.rekindle.internal.loading;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.RekindleException;
import dev.rekindle.Revalidation;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Leases;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.LoadCycleException;
import dev.rekindle.internal.support.Redacted;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Failures;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A cache's flights by key, and what they have in common. For the loop only. */
final class Flights<K, V> implements Keyspace.Observer {
  private static final Logger LOG = LoggerFactory.getLogger(Flights.class);

  final Lookups<K, V> lookups;
  final Loop loop;
  final Keyspace keyspace;
  final Leases leases;
  final Reader watcher;
  final Counters counters;
  final MissStreak streak = new MissStreak();
  final String cacheName;
  final long leaseMillis;
  final long loadTimeoutMillis;
  final long absentMillis;
  private final long softTimeoutMillis;
  private final @Nullable BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>>
      revalidator;

  /** The flights that new callers can join. */
  private final Map<Key, Flight<K, V>> open = new HashMap<>();

  /** The rest: those overtaken while loading, and those of a single private caller. */
  private final Set<Flight<K, V>> detached = new HashSet<>();

  private final Throttle warnings = new Throttle();
  private boolean closed;

  Flights(
      Lookups<K, V> lookups,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      CacheSpec<K, V> spec,
      Counters counters) {
    this.lookups = lookups;
    this.loop = lookups.loop;
    this.keyspace = keyspace;
    this.leases = new Leases(envelope);
    this.watcher = new Reader(envelope, Reader.Tracking.IF_AVAILABLE);
    this.counters = counters;
    this.cacheName = spec.name;
    this.leaseMillis = spec.leaseMillis;
    this.loadTimeoutMillis = spec.loadTimeoutMillis;
    this.absentMillis = spec.absentMillis;
    this.softTimeoutMillis = spec.softTimeoutMillis;
    this.revalidator = spec.revalidator;
  }

  /** Joins a call to a flight without a read, if the flight has shown that a read would miss. */
  boolean tryJoin(Call<K, V> call) {
    Flight<K, V> flight = open.isEmpty() ? null : open.get(call.id);
    if (flight == null || flight.isInBackground() || flight.isGuessing() || !wouldLoad(call)) {
      return false;
    }
    if (mayWait(call)) {
      join(flight, call);
    }
    return true;
  }

  /** Starts a flight for a call without a read, if reads have long found nothing. */
  boolean tryGuess(Call<K, V> call) {
    if (!streak.allowsGuess()
        || closed
        || open.containsKey(call.id)
        || lookups.loads.isLoading(call.context(), call.key)
        || !wouldLoad(call)) {
      return false;
    }
    streak.guessing();
    Flight<K, V> flight = new Flight<>(this, call.key, call.id);
    flight.join(call);
    open.put(call.id, flight);
    flight.guessVacant(call);
    return true;
  }

  /** Returns whether a miss would take the call into a shared flight. */
  private boolean wouldLoad(Call<K, V> call) {
    return call.hasLoader() && call.failure == null && !isPrivate(call);
  }

  /** Takes a call whose read found nothing to serve. */
  void miss(Call<K, V> call, @Nullable Entry entry, @Nullable V staleValue, long now) {
    Flight<K, V> flight = joinOrCreate(call);
    if (call.flight != null
        && entry != null
        && staleValue != null
        && now < entry.deadline() + lookups.freshness.staleIfSlow()
        && softTimeoutMillis > 0) {
      call.flight.turnSlowAfter(softTimeoutMillis);
    }
    if (flight == null) {
      return;
    }
    if (entry == null && leases.canAcquireVacant()) {
      streak.vacant();
      flight.acquireVacant();
      return;
    }
    if (entry != null && staleValue == null && entry.kind() == Entry.Kind.VALUE) {
      flight.replace = entry.stamp();
    }
    if (entry != null && entry.leaseToken() != 0) {
      flight.sawLease(entry);
    }
    flight.acquire();
  }

  /** Takes a call that must do without Redis. */
  void missWithoutLease(Call<K, V> call) {
    Flight<K, V> flight = joinOrCreate(call);
    if (flight != null) {
      flight.loadWithoutLease();
    }
  }

  /** Returns a new flight for the caller to start, or null if the call has been taken care of. */
  private @Nullable Flight<K, V> joinOrCreate(Call<K, V> call) {
    boolean alone = isPrivate(call);
    if (!mayWait(call)) {
      return null;
    }
    Flight<K, V> existing = alone ? null : open.get(call.id);
    if (existing != null) {
      join(existing, call);
      return null;
    }
    Flight<K, V> flight = new Flight<>(this, call.key, call.id);
    flight.join(call);
    if (alone) {
      detached.add(flight);
      flight.loadWithoutLease();
      return null;
    }
    open.put(call.id, flight);
    return flight;
  }

  private void join(Flight<K, V> flight, Call<K, V> call) {
    counters.coalesced.increment();
    flight.join(call);
    call.parked();
    lookups.loads.hurryIfNested(call.context(), call.key);
  }

  private boolean isPrivate(Call<K, V> call) {
    try {
      return lookups.loads.isPrivate(call.context());
    } catch (Throwable e) {
      call.fail(e);
      return true;
    }
  }

  /** Reports a failure that no caller hears of. Outages are logged elsewhere. */
  void unheard(Throwable error) {
    if (!(error instanceof RedisUnavailableException || error instanceof Declined)) {
      warnings.occurred(times ->
          LOG.warn(
              "{} background refresh(es) of cache \"{}\" failed",
              times,
              cacheName,
              error instanceof RekindleException ? error : new Redacted(error)));
    }
  }

  private boolean mayWait(Call<K, V> call) {
    call.countOnce(counters.misses);
    if (closed) {
      call.fail(Failures.closed());
    } else if (lookups.loads.isLoading(call.context(), call.key)) {
      call.fail(new LoadCycleException(cacheName));
    }
    return !call.isFinished();
  }

  /** Starts a refresh of the value that a call was just served, unless the key has a flight. */
  void refresh(Call<K, V> call, Entry entry, V value) {
    if (!open.containsKey(call.id) && !isPrivate(call)) {
      refresh(call.key, call.id, entry, value, Mono.defer(call::load), call.context(), () -> {});
    }
  }

  /**
   * Starts a flight that needs no callers, and runs {@code onEnd} once the key has none in the air.
   */
  void refresh(
      K key,
      Key id,
      @Nullable Entry entry,
      @Nullable V value,
      Mono<V> load,
      ContextView context,
      Runnable onEnd) {
    Flight<K, V> flight = open.get(id);
    if (closed || flight != null) {
      onEnd.run();
      return;
    }
    flight = new Flight<>(this, key, id);
    open.put(id, flight);
    flight.replace = entry == null ? 0 : entry.stamp();
    flight.refresh(
        load,
        value == null || revalidator == null
            ? load
            : revalidation(key, value, context, revalidator),
        onEnd);
  }

  private Mono<V> revalidation(
      K key,
      V current,
      ContextView context,
      BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>> check) {
    return lookups
        .loads
        .<Revalidation<V>>run(Set.of(key), context, () -> check.apply(key, current).single())
        .mapNotNull(answer -> answer.isUnchanged() ? current : answer.replacement());
  }

  /** Returns whether the key's load has passed the soft timeout. */
  boolean isSlow(Key key) {
    Flight<K, V> flight = open.get(key);
    return flight != null && flight.isSlow();
  }

  /** Keeps new callers of a suspect key out of a flight that takes answers from Redis. */
  void distrust(Key key) {
    Flight<K, V> flight = open.get(key);
    if (flight != null && flight.usesRedis()) {
      detach(flight);
    }
  }

  void detach(Flight<K, V> flight) {
    if (open.remove(flight.id, flight)) {
      detached.add(flight);
    }
  }

  void remove(Flight<K, V> flight) {
    if (!open.remove(flight.id, flight)) {
      detached.remove(flight);
    }
  }

  @Override
  public void pushed(Key key) {
    Flight<K, V> flight = open.get(key);
    if (flight != null) {
      flight.keyChanged();
    }
  }

  @Override
  public void reset() {
    // In a later step, when the node has decided whether requests wait or fail.
    loop.execute(() -> List.copyOf(open.values()).forEach(Flight::keyChanged));
  }

  void close() {
    closed = true;
    Stream.concat(open.values().stream(), detached.stream()).toList().forEach(Flight::close);
  }
}
