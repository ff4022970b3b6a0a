package dev.rekindle.internal.cache;

import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Keyspaces;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.writing.PendingInvalidations;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** The caches that are built and not released, by name. Thread-safe. */
final class CacheRegistry {
  /** Building a cache for each request, and never releasing it, must not pass unnoticed. */
  private static final int MAX_BUILDS_PER_NAME = 100;

  private static final long RETIREMENT_POLL_MILLIS = 1_000;

  /** What all caches of one name share. */
  record NameState(
      Keyspace keyspace,
      Counters counters,
      Admission admission,
      PendingInvalidations invalidations,
      Contents contents,
      List<RedisCache<?, ?>> builds) {}

  private final Router router;
  private final Keyspaces keyspaces;
  private final Map<String, NameState> byName = new LinkedHashMap<>();
  private final List<FluxSink<ReactiveCache<?, ?>>> listeners = new CopyOnWriteArrayList<>();

  CacheRegistry(Router router, Keyspaces keyspaces) {
    this.router = router;
    this.keyspaces = keyspaces;
  }

  /** Builds a cache on its name's shared state, and keeps it until its lifetime ends. */
  <C extends RedisCache<?, ?>> C add(String name, Contents contents, Function<NameState, C> build) {
    C cache;
    List<FluxSink<ReactiveCache<?, ?>>> audience;
    synchronized (this) {
      NameState state = stateOf(name, contents);
      try {
        cache = build.apply(state);
        state.builds.add(cache);
      } finally {
        retireIfUnused(name);
      }
      audience = state.builds.size() == 1 ? List.copyOf(listeners) : List.of();
    }
    audience.forEach(listener -> listener.next(cache));
    return cache;
  }

  private NameState stateOf(String name, Contents contents) {
    if (router.admission().isClosed()) {
      throw Admission.closed();
    }
    NameState state =
        byName.computeIfAbsent(
            name,
            _ ->
                new NameState(
                    keyspaces.named(name, !contents.isReplaceable(), router),
                    new Counters(),
                    router.admission().forName(),
                    new PendingInvalidations(router),
                    contents,
                    new ArrayList<>()));
    Checks.state(
        state.contents == contents,
        "cache \""
            + name
            + "\" is built both with and without reliableExpiry(), which would lose events");
    Checks.state(
        state.builds.size() < MAX_BUILDS_PER_NAME,
        "cache \"%s\" has been built %d times: build it once and keep it, or release it"
            .formatted(name, MAX_BUILDS_PER_NAME));
    return state;
  }

  void release(RedisCache<?, ?> cache) {
    cache.lifetime.end();
    RedisCache<?, ?> heir;
    List<FluxSink<ReactiveCache<?, ?>>> audience;
    synchronized (this) {
      NameState state = byName.get(cache.name());
      int place = state == null ? -1 : state.builds.indexOf(cache);
      if (state == null || place < 0) {
        return;
      }
      state.builds.remove(place);
      retireIfUnused(cache.name());
      if (place > 0 || state.builds.isEmpty()) {
        return;
      }
      heir = state.builds.getFirst();
      audience = List.copyOf(listeners);
    }
    audience.forEach(listener -> listener.next(heir));
  }

  /** A name stays while it owes invalidations, which a later cache of that name must know of. */
  private synchronized void retireIfUnused(String name) {
    NameState state = byName.get(name);
    if (state == null || !state.builds.isEmpty()) {
      return;
    }
    if (state.invalidations.isIdle() && state.admission.isIdle()) {
      byName.remove(name);
      keyspaces.forget(state.keyspace);
    } else {
      // Not on the loop, because a build can hold this monitor for long.
      router
          .loop()
          .after(
              RETIREMENT_POLL_MILLIS, () -> Thread.startVirtualThread(() -> retireIfUnused(name)));
    }
  }

  synchronized List<RedisCache<?, ?>> all() {
    return byName.values().stream().flatMap(state -> state.builds.stream()).toList();
  }

  /** Emits the oldest cache of each name, now and whenever another becomes that. */
  Flux<ReactiveCache<?, ?>> oldestOfEachName() {
    return Flux.create(sink -> {
      List<RedisCache<?, ?>> oldest;
      synchronized (this) {
        oldest = byName.values().stream().flatMap(state -> state.builds.stream().limit(1)).toList();
        listeners.add(sink);
      }
      sink.onDispose(() -> listeners.remove(sink));
      oldest.forEach(sink::next);
      if (router.admission().isClosed()) {
        sink.complete();
      }
    });
  }

  /** Ends every cache's lifetime, and tries the pending invalidations once more. */
  void close() {
    List<NameState> states;
    List<RedisCache<?, ?>> caches = new ArrayList<>();
    synchronized (this) {
      router.admission().close();
      states = List.copyOf(byName.values());
      states.forEach(state -> caches.addAll(state.builds));
    }
    listeners.forEach(FluxSink::complete);
    caches.forEach(cache -> cache.lifetime.end());
    states.forEach(state -> state.invalidations.retry().subscribe());
  }
}
