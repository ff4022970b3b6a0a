package dev.rekindle.internal.loading;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.LoadWithdrawn;
import dev.rekindle.internal.support.Throttle;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A cache's loads by key: finds the one that a caller can join, or starts it. For the loop only.
 */
final class SharedLoads<K, V> implements SharedLoad.Owner<K, V>, Keyspace.Observer {
  private static final Logger LOG = LoggerFactory.getLogger(SharedLoads.class);

  interface Listener<K, V> {
    /** Takes back a caller that has left a load. The leader is the one whose loader was used. */
    void left(Caller<K, V> caller, PhaseEnd.Outcome<V> outcome, boolean led);
  }

  private final PhaseFactory<K, V> phases;
  private final LoaderCalls calls;
  private final Admission admission;
  private final long softTimeoutMillis;
  private final Listener<K, V> listener;
  private final Throttle warnings = new Throttle();

  /** The loads that have or want the lease. */
  private final Map<Key, SharedLoad<K, V>> leasing = new HashMap<>();

  /** The loads without a lease. Only a caller that cannot have the lease either may join one. */
  private final Map<Key, SharedLoad<K, V>> local = new HashMap<>();

  /** The loads that nobody may join. */
  private final Set<SharedLoad<K, V>> unshared = new HashSet<>();

  SharedLoads(
      PhaseFactory<K, V> phases,
      LoaderCalls calls,
      Admission admission,
      long softTimeoutMillis,
      Listener<K, V> listener) {
    this.phases = phases;
    this.calls = calls;
    this.admission = admission;
    this.softTimeoutMillis = softTimeoutMillis;
    this.listener = listener;
  }

  /** Returns whether the key has a load that shows that a read would miss. */
  boolean showsMiss(Key key) {
    SharedLoad<K, V> load = leasing.isEmpty() ? null : leasing.get(key);
    return load != null && load.showsMiss();
  }

  boolean isLeasing(Key key) {
    return leasing.containsKey(key);
  }

  /** Returns whether the key has a load that has passed the soft timeout. */
  boolean isSlow(Key key) {
    SharedLoad<K, V> load =
        softTimeoutMillis == 0 ? null : leasing.getOrDefault(key, local.get(key));
    return load != null && load.isSlow();
  }

  /** Joins the caller to the key's load, which starts by asking for the lease. */
  void request(Caller<K, V> caller, LeaseRequest.Kind kind) {
    SharedLoad<K, V> started = joinOrCreate(leasing, caller);
    if (started != null) {
      started.request(kind);
    }
  }

  /** Joins the caller to the key's load, which starts by waiting for this lease. */
  void awaitLease(Caller<K, V> caller, Entry lease) {
    SharedLoad<K, V> started = joinOrCreate(leasing, caller);
    if (started != null) {
      started.awaitLease(lease);
    }
  }

  /** Joins the caller to the key's load without a lease, or gives it one of its own. */
  void loadWithoutLease(Caller<K, V> caller) {
    SharedLoad<K, V> started;
    if (caller.loadsAlone) {
      started = create(caller.id);
      unshared.add(started);
      join(started, caller);
    } else {
      started = joinOrCreate(local, caller);
    }
    if (started != null) {
      started.loadWithoutLease();
    }
  }

  /** Starts a load without callers, for a key that has none. */
  void refresh(Key key, long replacedStamp, SharedLoad.Refresh<K, V> refresh) {
    SharedLoad<K, V> load = create(key);
    leasing.put(key, load);
    load.history.unusableStamp = replacedStamp;
    if (refresh.waiting() != null) {
      addWaiter(load, refresh.waiting());
    }
    load.refresh(refresh);
  }

  /** Returns the load if it is new, and so has yet to be started. */
  private @Nullable SharedLoad<K, V> joinOrCreate(
      Map<Key, SharedLoad<K, V>> loads, Caller<K, V> caller) {
    SharedLoad<K, V> load = loads.get(caller.id);
    if (load == null) {
      load = create(caller.id);
      loads.put(caller.id, load);
      join(load, caller);
      return load;
    }
    if (!caller.countedAsCoalesced) {
      caller.countedAsCoalesced = true;
      phases.counters().coalesced.increment();
    }
    join(load, caller);
    return null;
  }

  private SharedLoad<K, V> create(Key key) {
    return new SharedLoad<>(key, new WaitNode(calls.cacheName, key), phases, this);
  }

  private void addWaiter(SharedLoad<K, V> load, Caller<K, V> caller) {
    WaitNode enclosing = calls.enclosingLoad(caller.origin.context());
    if (enclosing != null) {
      load.node.addWaiter(enclosing);
    }
  }

  private void join(SharedLoad<K, V> load, Caller<K, V> caller) {
    addWaiter(load, caller);
    load.join(caller);
    // A load that is its caller's own, as in a transaction, must not outlive that caller.
    if (caller.hasStaleCopy && !caller.loadsAlone) {
      load.turnSlowAfter(softTimeoutMillis, () -> admission.add(1));
    }
  }

  @Override
  public void left(
      SharedLoad<K, V> load, Caller<K, V> caller, PhaseEnd.Outcome<V> outcome, boolean led) {
    WaitNode enclosing = calls.enclosingLoad(caller.origin.context());
    if (enclosing != null) {
      load.node.removeWaiter(enclosing);
    }
    listener.left(caller, outcome, led);
  }

  @Override
  public void stopSharing(SharedLoad<K, V> load) {
    leasing.remove(load.key, load);
    unshared.add(load);
  }

  @Override
  public void ended(SharedLoad<K, V> load, PhaseEnd.Outcome<V> outcome, boolean unheard) {
    if (!leasing.remove(load.key, load) && !local.remove(load.key, load)) {
      unshared.remove(load);
    }
    if (load.isSlow()) {
      admission.leave(1);
    }
    if (unheard) {
      switch (outcome) {
        case PhaseEnd.LoadFailed<V> failure -> report(failure.error());
        case PhaseEnd.RedisFailed<V>(RuntimeException failure) -> report(failure);
        default -> {}
      }
    }
  }

  /** Logs a failure that no caller hears of. Outages are logged elsewhere. */
  private void report(Throwable error) {
    if (!(error instanceof RedisUnavailableException
        || error instanceof Declined
        || error instanceof LoadWithdrawn)) {
      warnings.occurred(times ->
          phases
              .userThread()
              .execute(() ->
                  LOG.warn(
                      "{} background refresh(es) of cache \"{}\" failed",
                      times,
                      calls.cacheName,
                      error)));
    }
  }

  @Override
  public void pushed(Key key) {
    SharedLoad<K, V> load = leasing.get(key);
    if (load != null) {
      load.keyChanged();
    }
  }

  @Override
  public void reset() {
    // In a later step, when the primary has decided whether requests wait or fail.
    phases.loop().execute(() -> List.copyOf(leasing.values()).forEach(SharedLoad::keyChanged));
  }

  void close() {
    Stream.of(leasing.values(), local.values(), unshared)
        .flatMap(Collection::stream)
        .toList()
        .forEach(load -> load.close(admission.refusal()));
  }
}
