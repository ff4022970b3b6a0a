package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.support.CallerBound;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/**
 * This instance's one attempt to get a key loaded, by itself or by another instance: its callers,
 * and the phase that it is in. For the loop only.
 *
 * <pre>
 * LeaseRequest --leased--> LeasedLoad --committed, or failed--> outcome
 *   |      ^                   | overtaken by a write
 *   | held | gone, or a poll   v
 *   v      |                LocalLoad --returned, or failed---> outcome
 * LeaseWatch --the other instance's result--------------------> outcome
 * </pre>
 *
 * <p>It never answers or retries a caller. It gives each one back to its {@link Owner} with an
 * outcome, once that has stopped sharing it, so that a retry starts a new load.
 */
final class SharedLoad<K, V> implements Caller.Waiting {
  interface Owner<K, V> {
    /** New callers must not join the load any more. */
    void stopSharing(SharedLoad<K, V> load);

    void ended(SharedLoad<K, V> load, PhaseEnd.Outcome<V> outcome, boolean unheard);

    /** Takes a caller back. The leader is the one whose loader was used. */
    void left(SharedLoad<K, V> load, Caller<K, V> caller, PhaseEnd.Outcome<V> outcome, boolean led);
  }

  /**
   * What a load without callers loads with.
   *
   * @param overSameEntry is used instead if the key still holds the entry to be replaced
   * @param waiting the caller that waits for it outside the load, if any
   * @param onEnd is run when the key has no load any more
   */
  record Refresh<K, V>(
      KeyLoader<K, V> loader,
      KeyLoader<K, V> overSameEntry,
      @Nullable Caller<K, V> waiting,
      Runnable onEnd) {}

  final Key key;
  final WaitNode node;
  final LeaseHistory history = new LeaseHistory();
  private final PhaseFactory<K, V> phases;
  private final Owner<K, V> owner;
  private final WaitingCallers<K, V> callers = new WaitingCallers<>();
  private final Consumer<PhaseEnd<V>> onPhaseEnd = this::advance;
  private @Nullable Phase phase;
  private @Nullable Refresh<K, V> refresh;
  private @Nullable Disposable softTimer;

  /** Whose loader runs, or will if the soft timeout has sent every caller away. */
  private @Nullable Caller<K, V> leader;

  private boolean slow;

  /** Whether it goes on without callers, because its result can be stored. */
  private boolean inBackground;

  SharedLoad(Key key, WaitNode node, PhaseFactory<K, V> phases, Owner<K, V> owner) {
    this.key = key;
    this.node = node;
    this.phases = phases;
    this.owner = owner;
  }

  // Starting

  void request(LeaseRequest.Kind kind) {
    enter(phases.request(key, kind, history, onPhaseEnd));
  }

  void refresh(Refresh<K, V> task) {
    refresh = task;
    inBackground = true;
    request(LeaseRequest.Kind.REFRESH);
  }

  void watch() {
    Phase watch = phases.watch(key, history, onPhaseEnd);
    if (watch == null) {
      end(new PhaseEnd.LoadFailed<>(phases.timeout().ofAnotherInstance(), history.waitingSince));
    } else {
      enter(watch);
    }
  }

  void loadWithoutLease() {
    leader = requireNonNull(callers.first());
    long now = phases.loop().nextSequence();
    enter(phases.local(phases.run(leader, node, !leader.loadsAlone, now), onPhaseEnd));
  }

  private void enter(Phase next) {
    phase = next;
    next.start();
    if (!(next instanceof LeaseRequest)) {
      callers.forEach(this::park);
    }
  }

  // From phase to phase

  private void advance(PhaseEnd<V> end) {
    switch (end) {
      case PhaseEnd.Leased<V> lease -> load(lease);
      case PhaseEnd.Occupied<V>(Reading reading) -> consider(reading);
      case PhaseEnd.AskAgain<V> _ -> askAgain();
      case PhaseEnd.Overtaken<V>(LoaderRun<V> run) -> goOnUnstored(run);
      case PhaseEnd.Outcome<V> outcome -> end(outcome);
    }
  }

  private void load(PhaseEnd.Leased<V> lease) {
    KeyLoader<K, V> loader;
    if (refresh != null && inBackground) {
      phases.counters().refreshes.increment();
      loader = lease.overSameEntry() ? refresh.overSameEntry : refresh.loader;
    } else {
      leader = callers.isEmpty() ? leader : callers.first();
      loader = leader;
    }
    if (loader == null) {
      phases.leases().release(key, lease.token(), false, Completion.IGNORED);
      end(new PhaseEnd.Dismissed<>());
      return;
    }
    LoaderRun<V> run = phases.run(loader, node, true, lease.sentAt());
    enter(phases.leased(key, lease.token(), run, onPhaseEnd));
    if (refresh != null && refresh.waiting != null) {
      refresh.waiting.parked();
    }
  }

  private void consider(@Nullable Reading reading) {
    if (callers.isEmpty()) {
      end(new PhaseEnd.Dismissed<>());
    } else if (reading == null) {
      watch();
    } else {
      switch (phases.judge().judge(reading, history)) {
        case SERVE, SERVE_AND_REFRESH, EXTEND_AND_SERVE, SERVE_ABSENT, FAIL ->
            end(new PhaseEnd.Found<>(new StoredAnswer<>(reading, phases.encoder().encoding())));
        case LOAD, READ_AGAIN -> askAgain();
        case AWAIT_LEASE -> awaitLease(requireNonNull(reading.entry()));
      }
    }
  }

  void awaitLease(Entry lease) {
    history.sawLease(lease);
    watch();
  }

  private void askAgain() {
    request(callers.isEmpty() ? LeaseRequest.Kind.REFRESH : LeaseRequest.Kind.MISS);
  }

  /** The loader goes on for those who subscribed before it started. */
  private void goOnUnstored(LoaderRun<V> run) {
    inBackground = false;
    owner.stopSharing(this);
    phase = phases.local(run, onPhaseEnd);
    phase.start();
    dismiss(callers.take(caller -> !caller.mayTake(run.validForCallersBefore)));
    abandonIfUnneeded();
  }

  private void end(PhaseEnd.Outcome<V> outcome) {
    phase = null;
    if (softTimer != null) {
      softTimer.dispose();
    }
    owner.ended(this, outcome, callers.isEmpty() && inBackground);
    giveBack(callers.takeAll(), outcome);
    node.end();
    if (refresh != null) {
      refresh.onEnd.run();
    }
  }

  // Callers

  void join(Caller<K, V> caller) {
    callers.add(caller);
    caller.waitingIn = this;
    caller.joined();
    if (caller.waitingSinceNanos == 0) {
      caller.waitingSinceNanos = phases.loop().nanos();
    }
    if (caller.unusableStamp != 0) {
      history.unusableStamp = caller.unusableStamp;
    }
    if (phase != null) {
      phase.callerJoined();
      caller.parked();
      if (!(phase instanceof LeaseRequest)) {
        caller.parkedBehindAnother();
      }
    }
  }

  private void park(Caller<K, V> caller) {
    caller.parked();
    if (phase instanceof LeaseWatch || !caller.equals(leader)) {
      caller.parkedBehindAnother();
    }
  }

  @Override
  public void cancelled() {
    if (callers.oneCancelled()) {
      dismiss(callers.take(_ -> false));
    }
    abandonIfUnneeded();
  }

  private void abandonIfUnneeded() {
    boolean needed = !callers.isEmpty() || (inBackground && !(phase instanceof LeaseWatch));
    if (!needed && phase != null && phase.abandon()) {
      end(new PhaseEnd.Dismissed<>());
    }
  }

  /** After the delay, its callers look for a stale copy, and the load goes on without them. */
  void turnSlowAfter(long millis, Runnable onSlow) {
    if (softTimer != null) {
      return;
    }
    softTimer =
        phases
            .loop()
            .after(
                millis,
                () -> {
                  slow = true;
                  inBackground = true;
                  onSlow.run();
                  Caller<K, V> first = callers.first();
                  if (leader == null
                      && first != null
                      && !(first.function() instanceof CallerBound)) {
                    leader = first;
                  }
                  callers.forEach(caller -> caller.slow = true);
                  dismiss(callers.takeAll());
                });
  }

  private void dismiss(List<Caller<K, V>> leaving) {
    giveBack(leaving, new PhaseEnd.Dismissed<>());
  }

  private void giveBack(List<Caller<K, V>> leaving, PhaseEnd.Outcome<V> outcome) {
    for (Caller<K, V> caller : leaving) {
      caller.waitingIn = null;
      owner.left(this, caller, outcome, caller.equals(leader));
    }
  }

  /** Fails the callers, unless a result is on its way to Redis, and frees the lease. */
  void close(RuntimeException reason) {
    inBackground = false;
    if (phase instanceof LeaseRequest) {
      leader = null;
      giveBack(callers.takeAll(), new PhaseEnd.RedisFailed<>(reason));
    } else if (phase != null && phase.abandon()) {
      end(new PhaseEnd.RedisFailed<>(reason));
    }
  }

  void keyChanged() {
    if (phase != null) {
      phase.keyChanged();
    }
  }

  boolean isSlow() {
    return slow;
  }

  /** Returns whether a read of the key now would find nothing to serve, as far as is known. */
  boolean showsMiss() {
    return !inBackground && !(phase instanceof LeaseRequest<?> request && request.isGuess());
  }
}
