package dev.rekindle.internal.cache;

import dev.rekindle.ExpiringCache;
import dev.rekindle.LoadInterceptor;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.engine.UserThreads;
import dev.rekindle.internal.expiry.Expiries;
import dev.rekindle.internal.expiry.Sweeps;
import dev.rekindle.internal.loading.GetPipeline;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Keyspaces;
import dev.rekindle.internal.storage.Reclaimer;
import dev.rekindle.internal.storage.Retagger;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.ConnectionSpec;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.writing.PendingInvalidations;
import dev.rekindle.internal.writing.Updater;
import dev.rekindle.internal.writing.WritePipeline;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * Everything that one {@link Rekindle} owns: the connection, and the caches built on it.
 * Thread-safe.
 */
public final class Caches {
  private final Router router;
  private final Loop loop;
  private final UserThreads threads;
  private final Scheduler userThread;
  private final CacheRegistry registry;
  private final CodecContext codecs;
  private final List<LoadInterceptor> interceptors;
  private final Flux<Long> ticks;
  private final Mono<Void> closed;

  public Caches(
      ConnectionSpec connection,
      Keyspaces keyspaces,
      List<LoadInterceptor> interceptors,
      CodecContext codecs) {
    this.codecs = codecs;
    this.router = new Router(connection, keyspaces);
    this.loop = router.loop();
    this.threads = new UserThreads(loop, connection.userThreads);
    this.userThread = new ThreadHandoff("ping()", threads).scheduler();
    this.registry = new CacheRegistry(router, keyspaces);
    this.interceptors = interceptors;
    this.ticks = Sweeps.ticks(loop);
    this.closed = Mono.defer(this::shutDown).cache();
    router.start();
  }

  public <K, V> ReactiveCache<K, V> ordinary(CacheSpec<K, V> spec) {
    return build(
        spec,
        Contents.COPIES,
        parts -> {
          if (!TierBand.indexed(spec.tiers()).isEmpty()) {
            parts.sweeps().deleteWhenDue();
          }
          return new RedisCache<>(parts);
        });
  }

  public <K, V> ExpiringCache<K, V> expiring(CacheSpec<K, V> spec) {
    return build(
        spec,
        Contents.DATA,
        parts -> {
          Expiries<K, V> expiries =
              new Expiries<>(
                  parts.sweeps(),
                  parts.envelope(),
                  spec,
                  parts.encoding(),
                  parts.counters(),
                  parts.handoff());
          parts.lifetime().atEnd(expiries::close);
          parts.envelope().startTakeover();
          return new RedisExpiringCache<>(parts, expiries);
        });
  }

  private <K, V, C extends RedisCache<K, V>> C build(
      CacheSpec<K, V> spec, Contents contents, Function<Parts<K, V>, C> finish) {
    spec.contents = contents;
    spec.validate();
    return registry.add(spec.name, contents, shared -> finish.apply(assemble(spec, shared)));
  }

  private <K, V> Parts<K, V> assemble(CacheSpec<K, V> spec, CacheRegistry.NameState shared) {
    Keyspace keyspace = shared.keyspace();
    Counters counters = shared.counters();
    Encoding<K, V> encoding = new Encoding<>(spec, codecs, counters);
    ScriptEnvelope envelope = new ScriptEnvelope(router, keyspace, spec);
    ThreadHandoff handoff = new ThreadHandoff("cache \"" + spec.name + "\"", threads);
    Admission admission = shared.admission().forCache(spec.name);
    CacheLifetime lifetime = new CacheLifetime(loop, admission);
    PendingInvalidations invalidations = shared.invalidations();
    GetPipeline<K, V> gets =
        new GetPipeline<>(
            spec,
            loop,
            handoff,
            admission,
            keyspace,
            envelope,
            encoding,
            invalidations,
            counters,
            interceptors);
    lifetime.atEnd(gets::close);
    lifetime.atEnd(envelope::close);
    Reclaimer reclaimer =
        new Reclaimer(envelope, new Retagger(loop, handoff.scheduler(), envelope, encoding)::retag);
    lifetime.atEnd(reclaimer::close);
    WritePipeline writes =
        new WritePipeline(
            router,
            admission,
            handoff,
            keyspace,
            envelope,
            reclaimer,
            spec.contents.isReplaceable() ? invalidations : null,
            counters);
    return new Parts<>(
        spec.name,
        spec.scheduler,
        handoff,
        lifetime,
        registry::release,
        counters,
        interceptors,
        encoding,
        envelope,
        gets,
        writes,
        new Updater<>(
            spec,
            loop,
            handoff.scheduler(),
            admission,
            encoding,
            gets::fetch,
            writes,
            envelope,
            lifetime.ended()),
        new Inspector<>(spec, handoff, encoding, keyspace, gets::fetch),
        new Sweeps(router, keyspace, envelope, ticks, lifetime.ended()));
  }

  public Flux<ReactiveCache<?, ?>> built() {
    return registry.oldestOfEachName();
  }

  public Mono<Void> ping() {
    return router.admission().guard(router.ping()).publishOn(userThread);
  }

  /** As {@link Router#catchUp}. */
  public Mono<Void> catchUp() {
    return router.catchUp();
  }

  /** Emits the names of the caches whose expiry handlers have work. */
  public Flux<String> beingHandled() {
    return Flux.defer(() -> Flux.fromIterable(registry.all()))
        .filterWhen(cache ->
            cache instanceof RedisExpiringCache<?, ?> expiring
                ? expiring.handlersHaveWork()
                : Mono.just(false))
        .map(RedisCache::name);
  }

  public boolean isAvailable() {
    return router.isAvailable();
  }

  public Mono<Void> close() {
    return closed;
  }

  private Mono<Void> shutDown() {
    registry.close();
    return router.close().doOnTerminate(threads::close);
  }
}
