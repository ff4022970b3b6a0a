package dev.rekindle.internal.loading;

import dev.rekindle.LoadTimeoutException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.EncodedEntry;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Leases;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.Invocation;
import dev.rekindle.internal.transport.Failures;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * This instance's one attempt to get a key loaded, by itself or by another instance. For the loop
 * only.
 *
 * <pre>
 * ACQUIRING --leased, or Redis failed--> LOADING --result--> SETTLING --> DONE
 *   |   ^                                 renews the lease    commits or releases
 *   v   | the lease is gone, or a poll
 *  WAITING --the other load's result--> DONE
 * </pre>
 *
 * <p>It is taken out of {@link Flights} before its callers hear anything, so that a retry starts a
 * new one. It is abandoned when nobody needs it any more, unless it runs in the background.
 */
final class Flight<K, V> {
  /** Polls are the safety net under pushes, or all there is without them. */
  private static final Backoff POLL_WITH_PUSHES = new Backoff(250, 1_000);

  private static final Backoff POLL_ALONE = new Backoff(5, 100);

  /** Long enough for the slowest poll to find it. */
  private static final long EMPTY_MARKER_MILLIS = 2_000;

  private enum State {
    ACQUIRING,
    WAITING,
    LOADING,
    SETTLING,
    DONE
  }

  /** What a flight without callers loads with, and whom it tells of its end. */
  private record Refresh<V>(Mono<V> load, Mono<V> overSameEntry, Runnable onEnd) {}

  final Key id;

  /**
   * The stamp of a live entry that is no answer: it is unreadable, due for a refresh, or the empty
   * result of a load from before the one that is waited for.
   */
  long replace;

  /** Whether another instance's lease has been seen, so that an empty result is an answer. */
  private boolean waited;

  private final Flights<K, V> flights;
  private final Lookups<K, V> lookups;
  private final K key;
  private final Callers<K, V> callers;
  private State state = State.ACQUIRING;
  private @Nullable Refresh<V> refresh;
  private boolean slow;

  /** Whose loader to use if the soft timeout has sent every caller away. */
  private @Nullable Call<K, V> formerLeader;

  /** The token of the lease while this flight holds it, else zero. */
  private long lease;

  private boolean overtaken;

  /** Whether it asks for the lease of a key that nobody has read, which may hold a value. */
  private boolean guessing;

  /** The sequence number after which a subscriber may know of a write that the loader does not. */
  private long startedAt;

  private long giveUpAt;
  private int polls;
  private boolean looking;
  private boolean lookAgain;
  private boolean watched;
  private @Nullable Disposable timer;
  private @Nullable Disposable softTimer;
  private @Nullable Loading loading;

  Flight(Flights<K, V> flights, K key, Key id) {
    this.flights = flights;
    this.lookups = flights.lookups;
    this.key = key;
    this.id = id;
    this.callers = new Callers<>(lookups);
  }

  // Joining and leaving

  void join(Call<K, V> call) {
    callers.add(call);
    call.flight = this;
    call.joined();
    // A latecomer must not sit out a load that a write has already voided.
    if (state == State.LOADING && lease != 0 && !watched) {
      look();
    }
  }

  void callerLeft() {
    callers.oneLeft();
    abandonIfUnneeded();
  }

  private void abandonIfUnneeded() {
    boolean needed =
        !callers.isEmpty() || (state == State.LOADING && isInBackground() && !overtaken);
    if (!needed && (state == State.LOADING || state == State.WAITING)) {
      abandon();
    }
  }

  private void abandon() {
    if (lease != 0) {
      flights.leases.release(id, lease, false, Completion.IGNORED);
    }
    end();
  }

  void close() {
    refresh = null;
    formerLeader = null;
    if (state == State.LOADING || state == State.WAITING) {
      abandon();
    }
    if (state != State.SETTLING) {
      callers.fail(Failures.closed(), false);
    }
  }

  boolean isInBackground() {
    return refresh != null || slow;
  }

  boolean isGuessing() {
    return guessing;
  }

  boolean isSlow() {
    return slow;
  }

  boolean usesRedis() {
    return state != State.LOADING || lease != 0;
  }

  /** After the delay, its callers look for a stale copy, and the load goes on without them. */
  void turnSlowAfter(long millis) {
    if (softTimer == null) {
      softTimer = flights.loop.after(millis, this::turnSlow);
    }
  }

  private void turnSlow() {
    slow = true;
    formerLeader = callers.first();
    callers.dismissAsSlow();
  }

  // Acquiring

  void refresh(Mono<V> load, Mono<V> overSameEntry, Runnable onEnd) {
    refresh = new Refresh<>(load, overSameEntry, onEnd);
    acquire();
  }

  void acquire() {
    state = State.ACQUIRING;
    stopTimer();

    Leases.Purpose miss = waited ? Leases.Purpose.MISS_AFTER_WAITING : Leases.Purpose.MISS;
    flights.leases.acquire(
        id,
        replace,
        callers.isEmpty() ? Leases.Purpose.REFRESH : miss,
        Completion.of(this::acquired, this::redisFailed));
  }

  /** Starts on a key that a read has found vacant. */
  void acquireVacant() {
    flights.leases.acquireVacant(
        id,
        Completion.of(
            outcome -> {
              if (outcome.applied()) {
                acquired(outcome);
              } else {
                waited = true; // Whatever is there came after the read.
                acquire();
              }
            },
            this::redisFailed));
  }

  /** Starts on a key that is likely to be vacant. If it is not, the caller reads it after all. */
  void guessVacant(Call<K, V> call) {
    guessing = true;
    flights.leases.acquireVacant(
        id,
        Completion.of(outcome -> guessed(call, outcome), failure -> guessFailed(call, failure)));
  }

  private void guessed(Call<K, V> call, Completion.Outcome outcome) {
    if (outcome.applied()) {
      flights.streak.guessedRight();
      missed(call);
      acquired(outcome);
    } else {
      guessedWrong();
    }
  }

  /** Short of an outage, a server that refuses the script may still serve a hit. */
  private void guessFailed(Call<K, V> call, RuntimeException failure) {
    if (failure instanceof RedisUnavailableException) {
      flights.streak.reset();
      missed(call);
      redisFailed(failure);
    } else {
      guessedWrong();
    }
  }

  private void missed(Call<K, V> call) {
    guessing = false;
    call.countOnce(flights.counters.misses);
  }

  private void guessedWrong() {
    flights.streak.reset();
    end();
    callers.dismissAfter(0);
  }

  private void acquired(Completion.Outcome outcome) {
    Entry entry = outcome.entry();
    if (entry == null) {
      lease = outcome.stamp();
      load(outcome.sentAt(), outcome.code() == Leases.OVER_SAME_ENTRY);
    } else if (callers.isEmpty()) {
      end();
    } else if (!answerFrom(entry, outcome.now(), outcome.sentAt())) {
      if (isLeased(entry, outcome.now())) {
        sawLease(entry);
        await();
      } else {
        acquire();
      }
    }
  }

  void sawLease(Entry entry) {
    if (!waited && entry.kind() == Entry.Kind.EMPTY) {
      replace = entry.stamp();
    }
    waited = true;
  }

  private static boolean isLeased(Entry entry, long now) {
    return entry.leaseToken() != 0 && now < entry.guardedUntil();
  }

  /** Ends the flight if the key holds an answer. */
  private boolean answerFrom(Entry entry, long now, long sentAt) {
    V value = null;
    if (entry.kind() == Entry.Kind.VALUE && now < entry.deadline()) {
      value = lookups.valueOf(entry);
      if (value == null && lookups.isReliable()) {
        fail(lookups.encoding.undecodable(), false);
        return true;
      }
      if (value == null) {
        replace = entry.stamp();
        return false;
      }
    } else if (now >= entry.deadline()
        || !(entry.kind() == Entry.Kind.ABSENT
            || (entry.kind() == Entry.Kind.EMPTY && waited && entry.stamp() != replace))) {
      return false;
    }
    succeed(value, sentAt, entry.stamp());
    return true;
  }

  private void redisFailed(RuntimeException failure) {
    if (callers.isEmpty() || !lookups.fallsBack(failure)) {
      fail(failure, false);
    } else {
      flights.counters.fallbacks.increment();
      loadWithoutLease();
    }
  }

  // Waiting for another instance

  private void await() {
    if (giveUpAt == 0) {
      giveUpAt = flights.loop.millis() + flights.loadTimeoutMillis + flights.leaseMillis;
      flights.counters.leaseWaits.increment();
    } else if (flights.loop.millis() > giveUpAt) {
      fail(timeout("on another instance "), true);
      return;
    }
    state = State.WAITING;

    callers.park();
    look();
  }

  /** Called when Redis reports a change, or may have missed one. */
  void keyChanged() {
    boolean wasWatched = watched;
    watched = false;
    if (state == State.WAITING
        || (state == State.LOADING && lease != 0 && (wasWatched || looking))) {
      look();
    }
  }

  /** Reads the key on the tracked connection, so that its next change is pushed. */
  private void look() {
    lookAgain = looking;
    if (looking) {
      return;
    }
    looking = true;
    long leaseWhenSent = lease;
    flights.watcher.read(
        id,
        found -> looked(found, leaseWhenSent),
        failure -> {
          looking = false;
          if (state == State.WAITING) {
            redisFailed(failure);
          }
        });
  }

  private void looked(Reader.Found found, long leaseWhenSent) {
    looking = false;
    watched = found.session().isTracking();
    Entry entry = found.entry();
    if (state == State.WAITING) {
      keepWaiting(found);
    } else if (state == State.LOADING
        && lease != 0
        && lease == leaseWhenSent
        && (entry == null || entry.leaseToken() != lease)) {
      leaseLost();
    }
    if (lookAgain && (state == State.WAITING || (state == State.LOADING && lease != 0))) {
      look();
    }
  }

  private void keepWaiting(Reader.Found found) {
    Entry entry = found.entry();
    long now = found.session().now();
    if (entry != null && answerFrom(entry, now, found.sentAt())) {
      return;
    }
    if (entry == null || entry.leaseToken() == 0) {
      acquire();
      return;
    }

    long poll = (watched ? POLL_WITH_PUSHES : POLL_ALONE).after(++polls);
    long untilLeaseEnds = Math.min(entry.guardedUntil() - now, giveUpAt - flights.loop.millis());
    setTimer(Math.max(0, Math.min(poll, untilLeaseEnds)) + 1, this::acquire);
  }

  // Loading

  void loadWithoutLease() {
    load(flights.loop.nextSequence(), false);
  }

  private void load(long sequence, boolean overSameEntry) {
    Call<K, V> leader = callers.isEmpty() ? formerLeader : callers.first();
    Mono<V> load;
    if (refresh != null && lease != 0) {
      flights.counters.refreshes.increment();
      load = overSameEntry ? refresh.overSameEntry : refresh.load;
    } else if (leader != null) {
      load = Mono.defer(leader::load);
    } else {
      abandon();
      return;
    }
    stopTimer();
    state = State.LOADING;
    startedAt = sequence;
    watched = false;
    loading = new Loading();
    loading.start(load);
    callers.park();
    if (!loading.isDisposed()) {
      giveUpAt = flights.loop.millis() + flights.loadTimeoutMillis;
      tendLater();
    }
  }

  private void tendLater() {
    long left = giveUpAt - flights.loop.millis();
    setTimer(lease == 0 ? left : Math.min(left, Math.max(1, flights.leaseMillis / 3)), this::tend);
  }

  private void tend() {
    if (flights.loop.millis() >= giveUpAt) {
      flights.counters.loadFailures.increment();
      loadFailed(timeout(""));
      return;
    }
    if (lease != 0) {
      flights.leases.renew(
          id,
          lease,
          Completion.of(
              outcome -> {
                if (!outcome.applied() && state == State.LOADING && lease != 0) {
                  leaseLost();
                }
              },
              failure -> {}));
    }
    tendLater();
  }

  private LoadTimeoutException timeout(String where) {
    return new LoadTimeoutException(
        "a load "
            + where
            + "for cache \""
            + flights.cacheName
            + "\" did not finish within its loadTimeout of "
            + flights.loadTimeoutMillis
            + " ms");
  }

  /** The load goes on for those who subscribed before it started, but cannot be stored. */
  private void leaseLost() {
    lease = 0;
    overtaken = true;
    flights.counters.refusedCommits.increment();
    flights.detach(this);
    callers.dismissAfter(startedAt);
    abandonIfUnneeded();
  }

  // Settling

  private void loaded(@Nullable V value, EncodedEntry encoded) {
    if (state != State.LOADING) {
      return;
    }
    if (lease == 0) {
      succeed(value, startedAt, 0);
      return;
    }
    state = State.SETTLING;
    stopTimer();
    flights.leases.commit(
        id,
        lease,
        encoded,
        Completion.of(
            outcome -> committed(value, outcome), failure -> commitFailed(value, failure)));
  }

  private void committed(@Nullable V value, Completion.Outcome outcome) {
    if (outcome.applied()) {
      flights.keyspace.written(id);
      succeed(value, outcome.sentAt(), lease);
    } else {
      flights.counters.refusedCommits.increment();
      succeed(value, startedAt, 0);
    }
  }

  private void commitFailed(@Nullable V value, RuntimeException failure) {
    flights.leases.release(id, lease, false, Completion.IGNORED);
    if (lookups.survives(failure)) {
      succeed(value, startedAt, lease);
    } else {
      fail(failure, false);
    }
  }

  private void loadFailed(Throwable error) {
    if (state != State.LOADING) {
      return;
    }
    if (lease == 0) {
      fail(error, true);
      return;
    }
    state = State.SETTLING;
    stopWork();
    // Callers hear of it once the lease is free, so that their retry does not wait for it.
    flights.leases.release(
        id,
        lease,
        true,
        Completion.of(outcome -> fail(error, true), failure -> fail(error, false)));
  }

  private void succeed(@Nullable V value, long vouchedAt, long emptyLease) {
    end();
    callers.answer(value, vouchedAt, emptyLease);
  }

  private void fail(Throwable error, boolean allowStale) {
    if (callers.isEmpty() && isInBackground()) {
      flights.unheard(error);
    }
    end();
    callers.fail(
        error, allowStale && lookups.freshness.staleIfError() > 0 && !(error instanceof Declined));
  }

  private void end() {
    state = State.DONE;
    stopWork();
    if (softTimer != null) {
      softTimer.dispose();
    }
    flights.remove(this);
    lookups.loads.noLongerUrgent(key);
    if (refresh != null) {
      refresh.onEnd.run();
    }
  }

  private void stopWork() {
    stopTimer();
    if (loading != null) {
      Loop.run(loading::dispose);
    }
  }

  private void setTimer(long millis, Runnable task) {
    stopTimer();
    timer = flights.loop.after(millis, task);
  }

  private void stopTimer() {
    if (timer != null) {
      timer.dispose();
      timer = null;
    }
  }

  /**
   * Takes the loader's result on whatever thread it comes, encodes it there, and brings it to the
   * loop.
   */
  private final class Loading extends Invocation<V> {
    @Override
    protected void onResult(@Nullable V value) {
      EncodedEntry encoded;
      if (value != null) {
        encoded = lookups.encoding.entry(key, value);
      } else {
        encoded =
            flights.absentMillis > 0
                ? EncodedEntry.absent(flights.absentMillis)
                : EncodedEntry.empty(EMPTY_MARKER_MILLIS);
      }
      flights.loop.execute(() -> loaded(value, encoded));
    }

    @Override
    protected void onFailure(Throwable error) {
      flights.loop.execute(() -> loadFailed(error));
    }
  }
}
