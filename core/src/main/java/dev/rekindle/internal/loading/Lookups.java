package dev.rekindle.internal.loading;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.Store;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.Admission;
import dev.rekindle.internal.transport.Errands;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Loop;
import dev.rekindle.internal.transport.Origins;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import dev.rekindle.internal.writing.Repairs;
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
  final Errands errands;
  final Origins origins;
  final boolean hasScheduler;
  final Admission admission;
  final Encoding<K, V> encoding;
  final Loads loads;
  final Flights<K, V> flights;
  final Freshness freshness;
  private final @Nullable NearCache<K, V> near;
  private final Reads<K, V> reads;
  private final Reader plainReader;
  private final @Nullable Repairs repairs;
  private final Counters counters;
  private final boolean reliable;
  private final boolean failClosed;

  /** Creates the read path. A cache that holds data, not copies, has no repairs. */
  public Lookups(
      Router router,
      Keyspace keyspace,
      Store store,
      CacheSpec<K, V> spec,
      Encoding<K, V> encoding,
      @Nullable Repairs repairs,
      Counters counters,
      List<LoadInterceptor> interceptors) {
    this.loop = router.loop();
    this.errands = router.errands();
    this.origins = router.origins();
    this.hasScheduler = spec.scheduler != null;
    this.admission = router.admission();
    this.encoding = encoding;
    this.repairs = repairs;
    this.counters = counters;
    this.reliable = repairs == null;
    this.failClosed = spec.failClosed;
    this.freshness = Freshness.of(spec);
    this.near =
        spec.nearWeigher == null
            ? null
            : new NearCache<>(spec.nearMaxWeight, spec.nearWeigher, encoding);
    this.plainReader = new Reader(store, Reader.Tracking.OFF);
    this.reads =
        new Reads<>(
            this, near == null ? plainReader : new Reader(store, Reader.Tracking.REQUIRED), near);
    this.loads = new Loads(loop, keyspace, spec, counters, interceptors);
    this.flights = new Flights<>(this, keyspace, store, spec, counters);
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
    return Mono.create(sink -> new Gather<>(this, keys.size(), loader, sink).start(keys));
  }

  /** Thread-safe. */
  NearCache.@Nullable Held<V> nearHit(K key, boolean hasLoader) {
    NearCache.Held<V> held = near == null ? null : near.get(key, hasLoader);
    if (held == null
        || (repairs != null && !repairs.isIdle() && suspicion(encoding.key(key)) != null)) {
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
    RuntimeException suspicion = suspicion(call.id);
    if (suspicion != null) {
      flights.distrust(call.id);
      withoutRedis(call, suspicion);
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

  @Nullable RuntimeException suspicion(Key key) {
    return repairs == null ? null : repairs.suspicion(key);
  }

  /** Reads a key by itself, past the near cache. */
  Mono<Reader.Found> fetch(Key key) {
    return admission.guard(
        Mono.defer(() -> {
          RuntimeException suspicion = suspicion(key);
          return suspicion == null ? plainReader.fetch(key) : Mono.error(suspicion);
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
