package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.storage.EmptyCutoff;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.CallObserver;
import org.jspecify.annotations.Nullable;
import reactor.util.context.ContextView;

/**
 * One subscriber's wish for one key, from its subscription to its answer.
 *
 * <p>It is in one place at a time: in a read, in a load, or on its way to its answer on a user
 * thread. Only whoever has it may change it, which is the loop in all but the last case.
 */
abstract class Caller<K, V> implements KeyLoader<K, V>, EntryJudge.Asker {
  /** Takes a cancelled caller out of the load that it waits in. */
  interface Waiting {
    void cancelled();
  }

  /**
   * What all the keys of one subscription share. It is made on the subscriber's thread.
   *
   * @param answeredOn where the subscriber is called
   * @param isPrivate whether what it loads must stay its own
   */
  record Origin(ContextView context, ThreadHandoff answeredOn, boolean isPrivate) {}

  final Key id;
  final Origin origin;
  private final K key;

  /** The loop's sequence number when it was taken in, which is after it subscribed. */
  long subscribedAt;

  /** The token of the lease that it has waited for. */
  long awaitedLease;

  /** The token of the last lease that its own read found. */
  long seenLease;

  /** The loop's time when it first joined a load. */
  long waitingSinceNanos;

  long unusableStamp;

  /** How many stored values it could not decode. */
  int unusableValues;

  /** Why its load failed, while it looks for a stale copy instead. */
  @Nullable Throwable loadFailure;

  boolean slow;

  /** Whether it has a stale copy to go back to, so that the soft timeout applies. */
  boolean hasStaleCopy;

  /** Whether it must not share a load. */
  boolean loadsAlone;

  boolean waitedForRefresh;

  /** Whether it asked for the lease without a read. */
  boolean guessed;

  boolean countedAsRead;
  boolean countedAsCoalesced;

  /** For the loop only, wherever the caller is. */
  boolean cancelled;

  @Nullable Waiting waitingIn;

  /** The next caller of the same read. */
  @Nullable Caller<K, V> next;

  Caller(K key, Key id, Origin origin) {
    this.key = key;
    this.id = id;
    this.origin = origin;
    this.loadsAlone = origin.isPrivate;
  }

  /**
   * The joining rule. A caller may take an answer only if the command or loader that vouches for it
   * began after the caller subscribed. An earlier one could predate a write that the subscriber
   * saw.
   */
  final boolean mayTake(long validForCallersBefore) {
    return subscribedAt < validForCallersBefore;
  }

  /** For the loop only. */
  final void cancel() {
    if (!cancelled) {
      cancelled = true;
      if (waitingIn != null) {
        waitingIn.cancelled();
      }
    }
  }

  /** Called whenever it joins a load, from which moment a cancellation matters. */
  void joined() {}

  /** Called once it no longer waits for Redis: it waits for a loader, or has ended. */
  void parked() {}

  /** Called once that loader is another caller's. */
  void parkedBehindAnother() {
    if (function() instanceof CallObserver observer) {
      observer.waitsForAnother();
    }
  }

  final void fellBack(RuntimeException failure) {
    if (function() instanceof CallObserver observer) {
      observer.fellBack(failure);
    }
  }

  /**
   * Answers the subscriber, on a user thread.
   *
   * @param knownAbsent whether a null stands for the source's lack of a value, and not for a miss
   */
  abstract void emit(@Nullable V value, boolean knownAbsent);

  abstract void emitError(Throwable error);

  @Override
  public final K key() {
    return key;
  }

  @Override
  public final boolean hasLoader() {
    return function() != null;
  }

  @Override
  public final boolean hasFailed() {
    return loadFailure != null;
  }

  @Override
  public final boolean isSlow() {
    return slow;
  }

  @Override
  public final long unusableStamp() {
    return unusableStamp;
  }

  @Override
  public final boolean acceptsEmpty(Entry empty) {
    EmptyCutoff cutoff = empty.cutoff();
    return empty.stamp() == awaitedLease
        && (cutoff == null || cutoff.admits(waitingSinceNanos, awaitedLease == seenLease));
  }
}
