package dev.rekindle.internal.cache;

import dev.rekindle.ExpiringCache;
import dev.rekindle.LoadInterceptor;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.expiry.Expiries;
import dev.rekindle.internal.expiry.Sweeps;
import dev.rekindle.internal.loading.Lookups;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Keyspaces;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.ConnectionSpec;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.writing.PendingInvalidations;
import dev.rekindle.internal.writing.WritePipeline;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Everything that one {@link Rekindle} owns: the connection, and the caches built on it.
 * Thread-safe.
 */
public final class Caches {
  /** A cache is never freed, so building one for each request must not pass unnoticed. */
  private static final int MAX_BUILDS_PER_NAME = 100;

  /** What all caches of one name share. */
  private record Shared(
      Keyspace keyspace,
      Counters counters,
      PendingInvalidations invalidations,
      boolean reliable,
      AtomicInteger builds) {}

  private final Keyspaces keyspaces;
  private final Router router;
  private final List<LoadInterceptor> interceptors;
  private final Flux<Long> ticks;
  private final Map<String, Shared> byName = new ConcurrentHashMap<>();
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();
  private final Sinks.Many<ReactiveCache<?, ?>> built = Sinks.unsafe().many().replay().all();
  private final Sinks.Empty<Void> closing = Sinks.empty();
  private final Set<String> announced = new HashSet<>();
  private final Mono<Void> closed;

  public Caches(
      ConnectionSpec connection, Keyspaces keyspaces, List<LoadInterceptor> interceptors) {
    this.keyspaces = keyspaces;
    this.router = new Router(connection, keyspaces);
    this.interceptors = interceptors;
    this.ticks = Sweeps.ticks(router.loop());
    this.closed = Mono.defer(this::shutDown).cache();
    router.start();
  }

  public <K, V> ReactiveCache<K, V> ordinary(CacheSpec<K, V> spec) {
    Parts<K, V> parts = assemble(spec, false);
    if (!TierBand.indexed(spec.tiers(false)).isEmpty()) {
      parts.sweeps().deleteWhenDue();
    }
    return announce(new RedisCache<>(parts));
  }

  public <K, V> ExpiringCache<K, V> expiring(CacheSpec<K, V> spec) {
    Parts<K, V> parts = assemble(spec, true);
    Expiries<K, V> expiries =
        new Expiries<>(parts.sweeps(), parts.envelope(), spec, parts.encoding(), parts.counters());
    closers.add(expiries::close);
    return announce(new RedisExpiringCache<>(parts, expiries));
  }

  private <K, V> Parts<K, V> assemble(CacheSpec<K, V> spec, boolean reliable) {
    if (router.admission().isClosed()) {
      throw Failures.closed();
    }
    spec.validate(reliable);
    Shared shared =
        byName.computeIfAbsent(
            spec.name,
            name ->
                new Shared(
                    keyspaces.named(name, reliable, router),
                    new Counters(),
                    new PendingInvalidations(router),
                    reliable,
                    new AtomicInteger()));
    Checks.state(
        shared.reliable == reliable,
        "cache \""
            + spec.name
            + "\" is built both with and without reliableExpiry(), which would lose events");
    Encoding<K, V> encoding = new Encoding<>(spec, reliable, shared.counters);
    Checks.state(
        shared.builds.incrementAndGet() <= MAX_BUILDS_PER_NAME,
        "cache \""
            + spec.name
            + "\" has been built "
            + MAX_BUILDS_PER_NAME
            + " times: build it once and keep it");
    ScriptEnvelope envelope = new ScriptEnvelope(router, shared.keyspace, spec, reliable);
    PendingInvalidations invalidations = reliable ? null : shared.invalidations;
    Lookups<K, V> lookups =
        new Lookups<>(
            router,
            shared.keyspace,
            envelope,
            spec,
            encoding,
            invalidations,
            shared.counters,
            interceptors);
    closers.add(lookups::close);
    return new Parts<>(
        spec.name,
        spec.scheduler,
        closing.asMono(),
        shared.counters,
        encoding,
        envelope,
        lookups,
        new WritePipeline(router, shared.keyspace, envelope, invalidations, shared.counters),
        new Sweeps(router, shared.keyspace, envelope, ticks, closing.asMono()));
  }

  private synchronized <C extends ReactiveCache<?, ?>> C announce(C cache) {
    if (announced.add(cache.name())) {
      built.emitNext(cache, Sinks.EmitFailureHandler.FAIL_FAST);
    }
    return cache;
  }

  public Flux<ReactiveCache<?, ?>> built() {
    return built.asFlux();
  }

  public Mono<Void> ping() {
    return router.admission().guard(router.ping());
  }

  public boolean isAvailable() {
    return router.isAvailable();
  }

  /** Returns whether the current thread may wait for {@link #close()}. */
  public boolean mayBlock() {
    return !Schedulers.isInNonBlockingThread() && !router.loop().isCurrent();
  }

  public Mono<Void> close() {
    return closed;
  }

  private synchronized Mono<Void> shutDown() {
    router.admission().close();
    built.emitComplete(Sinks.EmitFailureHandler.FAIL_FAST);
    // Streams stop first, so that nothing is claimed after the claims are released.
    closing.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
    router.loop().execute(() -> closers.forEach(Loop::run));
    byName.values().forEach(shared -> shared.invalidations.retry().subscribe());
    return router.close();
  }
}
