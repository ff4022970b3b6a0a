package dev.rekindle.internal.loading;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.CallerLoopDispatcher;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import dev.rekindle.internal.writing.PendingInvalidations;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Where a get starts: near cache, then a shared read, then the key's flight. Its publishers are
 * thread-safe; everything else happens on the loop.
 */
public final class Lookups<K, V> {
  /** The wait while a deadline is too close to call from the client's estimate of Redis's clock. */
  private static final long UNDECIDED_MILLIS = 1;

  final Loop loop;
  final ThreadHandoff errands;
  final CallerLoopDispatcher origins;
  final boolean hasScheduler;
  final Admission admission;
  final Encoding<K, V> encoding;
  final Loads loads;
  final Flights<K, V> flights;
  final Freshness freshness;
  private final @Nullable NearCache<K, V> near;
  private final Reads<K, V> reads;
  private final Reader plainReader;
  private final @Nullable PendingInvalidations invalidations;
  private final Counters counters;
  private final boolean reliable;
  private final boolean failClosed;

  /** Creates the read path. A cache that holds data, not copies, has no repairs. */
  public Lookups(
      Router router,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      CacheSpec<K, V> spec,
      Encoding<K, V> encoding,
      @Nullable PendingInvalidations invalidations,
      Counters counters,
      List<LoadInterceptor> interceptors) {
    this.loop = router.loop();
    this.errands = router.errands();
    this.origins = router.origins();
    this.hasScheduler = spec.scheduler != null;
    this.admission = router.admission();
    this.encoding = encoding;
    this.invalidations = invalidations;
    this.counters = counters;
    this.reliable = invalidations == null;
    this.failClosed = spec.failClosed;
    this.freshness = Freshness.of(spec);
    this.near =
        spec.nearWeigher == null
            ? null
            : new NearCache<>(spec.nearMaxWeight, spec.nearWeigher, encoding);
    this.plainReader = new Reader(envelope, Reader.Tracking.OFF);
    this.reads =
        new Reads<>(
            this,
            near == null ? plainReader : new Reader(envelope, Reader.Tracking.REQUIRED),
            near);
    this.loads = new Loads(loop, keyspace, spec, counters, interceptors);
    this.flights = new Flights<>(this, keyspace, envelope, spec, counters);
    keyspace.observe(flights);
    if (near != null) {
      keyspace.observe(reads);
    }
  }

  public Mono<V> get(K key, @Nullable Function<? super K, ? extends Mono<? extends V>> loader) {
    if (near == null) {
      return remote(key, loader);
    }
    return Mono.defer(() -> {
      NearCache.Held<V> held = nearHit(key, loader != null);
      return held == null ? remote(key, loader) : Mono.justOrEmpty(held.value());
    });
  }

  private Mono<V> remote(K key, @Nullable Function<? super K, ? extends Mono<? extends V>> loader) {
    return Mono.create(sink -> {
      SingleCall<K, V> call = new SingleCall<>(this, key, encoding.key(key), loader, sink);
      admission.enter(1);
      loop.execute(call);
    });
  }

  public Mono<Map<K, V>> getAll(
      Collection<? extends K> keys, Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return Mono.create(sink -> new BulkGet<>(this, keys.size(), loader, sink).start(keys));
  }

  /** Thread-safe. */
  NearCache.@Nullable Held<V> nearHit(K key, boolean hasLoader) {
    NearCache.Held<V> held = near == null ? null : near.get(key, hasLoader);
    if (held == null
        || (invalidations != null
            && !invalidations.isIdle()
            && pendingFailure(encoding.key(key)) != null)) {
      return null;
    }
    counters.nearHits.increment();
    return held;
  }

  void admit(Call<K, V> call) {
    call.since = loop.nextSequence();
    route(call);
  }

  /** Sends a call on its way, for the first time or round again. */
  void route(Call<K, V> call) {
    if (call.isFinished()) {
      return;
    }
    RuntimeException pendingFailure = pendingFailure(call.id);
    if (pendingFailure != null) {
      flights.distrust(call.id);
      withoutRedis(call, pendingFailure);
    } else if (!flights.tryJoin(call) && !flights.tryGuess(call)) {
      reads.add(call);
    }
  }

  /** Answers a call from what a read found, or passes it on to the key's flight. */
  void resolve(
      Call<K, V> call, @Nullable Entry entry, @Nullable V value, Session session, long now) {
    if (call.isFinished() || (entry != null && answer(call, entry, value, session, now))) {
      return;
    }
    if (call.failure != null) {
      call.fail(call.failure);
    } else if (call.hasLoader()) {
      flights.miss(call, entry, value, now);
    } else {
      call.countOnce(counters.misses);
      call.succeed(null);
    }
  }

  private boolean answer(
      Call<K, V> call, Entry entry, @Nullable V value, Session session, long now) {
    long deadline = entry.deadline();
    if (value == null) {
      if (now < deadline && entry.kind() == Entry.Kind.VALUE && reliable) {
        call.fail(encoding.undecodable());
        return true;
      }
      if (!(now < deadline && entry.kind() == Entry.Kind.ABSENT)
          && !entry.isEmptyResultOf(call.awaited)) {
        return false;
      }
    } else if (now >= deadline) {
      if (!call.hasLoader() && session.earliestNow() < deadline) {
        loop.after(UNDECIDED_MILLIS, () -> route(call));
        return true;
      }
      if (!call.hasLoader()
          || now
              >= deadline
                  + freshness.staleFor(
                      call.failure != null, call.slow || flights.isSlow(call.id))) {
        return false;
      }
      counters.staleAnswers.increment();
    }
    if (value != null && call.hasLoader() && call.failure == null && now >= quietUntil(entry)) {
      flights.refresh(call, entry, value);
    }
    call.countOnce(counters.redisHits);
    call.succeed(value);
    return true;
  }

  /** Returns the time before which a read of this entry starts no refresh. */
  long quietUntil(Entry entry) {
    return entry.kind() == Entry.Kind.VALUE
        ? Math.max(freshness.refreshAt(entry.written(), entry.lifetime()), entry.guardedUntil())
        : entry.deadline();
  }

  /** Returns the value of an entry that might be served now or as a stale copy, or null. */
  @Nullable V valueOf(@Nullable Entry entry) {
    return entry != null && (entry.kind() == Entry.Kind.VALUE || entry.kind() == Entry.Kind.FOREIGN)
        ? encoding.decode(entry)
        : null;
  }

  /** Serves a call whose read failed, or was not allowed. */
  void withoutRedis(Call<K, V> call, RuntimeException reason) {
    if (call.isFinished()) {
      return;
    }
    if (call.failure != null || !fallsBack(reason)) {
      call.fail(call.failure != null ? call.failure : reason);
      return;
    }
    counters.fallbacks.increment();
    call.countOnce(counters.misses);
    if (call.hasLoader()) {
      flights.missWithoutLease(call);
    } else {
      call.succeed(null);
    }
  }

  /** Returns whether a read goes on to its loader despite this failure. */
  boolean fallsBack(RuntimeException failure) {
    return survives(failure) && !(failClosed && failure instanceof RedisUnavailableException);
  }

  /** Returns whether a loaded value still reaches its callers despite this failure to store it. */
  boolean survives(RuntimeException failure) {
    return !reliable && Failures.allowsFallback(failure);
  }

  boolean isReliable() {
    return reliable;
  }

  @Nullable RuntimeException pendingFailure(Key key) {
    return invalidations == null ? null : invalidations.pendingFailure(key);
  }

  /** Reads a key by itself, past the near cache. */
  Mono<Reader.Found> fetch(Key key) {
    return admission.guard(
        Mono.defer(() -> {
          RuntimeException pendingFailure = pendingFailure(key);
          return pendingFailure == null ? plainReader.fetch(key) : Mono.error(pendingFailure);
        }));
  }

  public Mono<Duration> remainingTtl(K key) {
    return Mono.defer(() -> fetch(encoding.key(key)))
        .mapNotNull(found -> {
          Entry entry = found.entry();
          if (entry == null || entry.kind() != Entry.Kind.VALUE) {
            return null;
          }
          long left = entry.deadline() - found.session().now();
          if (entry.lifetime() == Lifetimes.FOREVER) {
            return ChronoUnit.FOREVER.getDuration();
          }
          return left > 0 ? Duration.ofMillis(left) : null;
        });
  }

  public Disposable keepWarm(
      Collection<? extends K> keys,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency,
      Mono<Void> closing) {
    return new KeepWarm<>(this, loader, concurrency).start(keys, closing);
  }

  /** Fails the calls that wait for loads, and frees their leases. */
  public void close() {
    flights.close();
  }
}
