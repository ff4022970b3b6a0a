package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.LoadInterceptor;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.CallerLoopDispatcher;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.near.NearEntry;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.IdleExtensions;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Leases;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.storage.ReplyBudget;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.CallerBound;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Declined;
import dev.rekindle.internal.support.LoadWithdrawn;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.writing.PendingInvalidations;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * The order of a get, top to bottom: near cache, read, judgement, load, answer. No other class
 * sends a caller round again. Its publishers are thread-safe; from {@link #route} on, it is for the
 * loop.
 */
public final class GetPipeline<K, V>
    implements SharedReads.Listener<K, V>, SharedLoads.Listener<K, V> {
  /** The wait while a deadline is too close to call from the bounds on Redis's clock. */
  private static final long UNDECIDED_MILLIS = 1;

  private static final long CONTESTED_MILLIS = 60_000;

  /** Beyond this, another release is replacing the entry as fast as this one can. */
  private static final int MAX_UNUSABLE_VALUES = 3;

  private final Loop loop;
  private final ThreadHandoff userThread;
  private final Admission admission;
  private final Encoding<K, V> encoding;
  private final Counters counters;
  private final Contents contents;
  private final boolean failClosed;
  private final PendingInvalidations invalidations;
  private final CallerLoopDispatcher dispatcher;
  private final @Nullable NearCache<K, V> near;
  private final Reader plainReader;
  private final SharedReads<K, V> reads;
  private final EntryJudge judge;
  private final IdleExtensions extensions;
  private final ReplyBudget budget;
  private final MissStreak streak;
  private final LoaderCalls calls;
  private final SharedLoads<K, V> loads;
  private final Refresher<K, V> refresher;
  private final KeepWarm<K, V> keepWarm;
  private final Answers<K, V> answers;
  private final Disposable.Composite observing = Disposables.composite();

  public GetPipeline(
      CacheSpec<K, V> spec,
      Loop loop,
      ThreadHandoff userThread,
      Admission admission,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      Encoding<K, V> encoding,
      PendingInvalidations invalidations,
      Counters counters,
      List<LoadInterceptor> interceptors) {
    this.loop = loop;
    this.userThread = userThread;
    this.admission = admission;
    this.encoding = encoding;
    this.counters = counters;
    this.contents = spec.contents;
    this.failClosed = spec.failClosed;
    this.invalidations = invalidations;
    this.dispatcher = new CallerLoopDispatcher(loop, userThread, spec.scheduler == null);
    this.judge = new EntryJudge(Freshness.of(spec), contents);
    this.near = spec.nearWeigher == null ? null : new NearCache<>(loop, userThread, spec, encoding);
    this.budget = new ReplyBudget(loop);
    this.extensions = new IdleExtensions(envelope);
    Leases leases = new Leases(envelope);
    this.streak = new MissStreak(leases.canAcquireVacant());
    this.plainReader = new Reader(envelope, Reader.Tracking.OFF, budget);
    Reader reader =
        near == null ? plainReader : new Reader(envelope, Reader.Tracking.REQUIRED, budget);
    this.reads = new SharedReads<>(reader, encoding, near, this);
    this.calls = new LoaderCalls(loop, userThread.scheduler(), spec, counters, interceptors);
    PhaseFactory<K, V> phases =
        new PhaseFactory<>(
            loop,
            userThread,
            admission,
            leases,
            new Reader(envelope, Reader.Tracking.IF_AVAILABLE, budget),
            judge,
            new ResultEncoder<>(encoding),
            new LoadTimeout(spec.name, spec.loadTimeoutMillis, counters),
            counters);
    this.loads = new SharedLoads<>(phases, calls, admission, spec.softTimeoutMillis, this);
    this.refresher = new Refresher<>(loads, calls, admission, encoding, spec.revalidator);
    this.keepWarm =
        new KeepWarm<>(
            loop,
            userThread.scheduler(),
            encoding,
            judge.freshness(),
            this::fetch,
            refresher,
            calls);
    this.answers =
        new Answers<>(loop, userThread, admission, budget, judge, counters, this::undecodable);
    observing.add(keyspace.observe(loads));
    if (near != null) {
      observing.add(keyspace.observe(near));
    }
  }

  // 1. On the subscriber's thread: the near cache, then admission.

  /**
   * Reads a key, and loads it on a miss if there is a loader.
   *
   * @param onKnownAbsent is run before an empty result that is the source's answer, and not a miss
   */
  public Mono<V> get(
      K key,
      @Nullable Function<? super K, ? extends Mono<? extends V>> loader,
      @Nullable Runnable onKnownAbsent) {
    if (near == null) {
      return remote(key, loader, onKnownAbsent);
    }
    return Mono.defer(() -> {
      NearEntry<V> held = nearEntry(key, loader != null);
      V value = held == null ? null : held.take();
      if (!isAnswer(held, value)) {
        return remote(key, loader, onKnownAbsent);
      }
      counters.nearHits.increment();
      if (value == null && onKnownAbsent != null) {
        onKnownAbsent.run();
      }
      return Mono.justOrEmpty(value);
    });
  }

  private Mono<V> remote(
      K key,
      @Nullable Function<? super K, ? extends Mono<? extends V>> loader,
      @Nullable Runnable onKnownAbsent) {
    return Mono.create(sink -> {
      Caller.Origin origin = origin(sink.contextView(), loader != null);
      Caller<K, V> caller =
          new SingleGet<>(key, encoding.key(key), origin, loader, onKnownAbsent, sink, loop, calls);
      admission.enter(caller.id.weight());
      origin.answeredOn().askLoop(() -> start(caller));
    });
  }

  public Mono<Map<K, V>> getAll(
      Collection<? extends K> keys, Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    return Mono.create(sink -> {
      Caller.Origin origin = origin(sink.contextView(), true);
      BulkGet<K, V> bulk =
          new BulkGet<>(
              keys.size(),
              loader,
              origin,
              sink,
              loop,
              () -> new BulkLoad<>(userThread, calls, origin.context(), loader));
      List<Caller<K, V>> callers = new ArrayList<>();
      long weight = 0;
      for (K key : keys) {
        if (bulk.addKey(key) && !foundNear(key, bulk)) {
          callers.add(bulk.callerFor(key, encoding.key(key)));
          weight += callers.getLast().id.weight();
        }
      }
      if (callers.isEmpty()) {
        bulk.complete();
        return;
      }
      admission.enter(weight);
      origin.answeredOn().askLoop(() -> callers.forEach(this::start));
      sink.onCancel(bulk::cancel);
    });
  }

  private boolean foundNear(K key, BulkGet<K, V> bulk) {
    NearEntry<V> held = nearEntry(key, true);
    V value = held == null ? null : held.take();
    if (!isAnswer(held, value)) {
      return false;
    }
    counters.nearHits.increment();
    bulk.foundNear(key, value);
    return true;
  }

  private @Nullable NearEntry<V> nearEntry(K key, boolean hasLoader) {
    NearEntry<V> held = near == null ? null : near.get(key, hasLoader);
    return held == null
            || admission.isClosed()
            || (!invalidations.isIdle() && invalidations.pendingFailure(encoding.key(key)) != null)
        ? null
        : held;
  }

  /** An entry that gave no value is a known absence, or could not be copied. */
  private static <V> boolean isAnswer(@Nullable NearEntry<V> held, @Nullable V taken) {
    return taken != null || (held != null && held.isAbsence());
  }

  private Caller.Origin origin(ContextView context, boolean hasLoader) {
    return new Caller.Origin(
        context, dispatcher.forCurrentThread(), hasLoader && calls.isPrivate(context));
  }

  // 2. The read.

  private void start(Caller<K, V> caller) {
    caller.subscribedAt = loop.nextSequence();
    route(caller);
  }

  /** Sends a caller on its way, for the first time or round again. */
  private void route(Caller<K, V> caller) {
    if (hasGone(caller)) {
      return;
    }
    RuntimeException failedWrite = invalidations.pendingFailure(caller.id);
    boolean sharesLoad = caller.hasLoader() && !caller.hasFailed() && !caller.loadsAlone;
    if (failedWrite != null) {
      failed(caller, failedWrite);
    } else if (sharesLoad && loads.showsMiss(caller.id)) {
      if (mayLoad(caller, true)) {
        loads.request(caller, LeaseRequest.Kind.MISS);
      }
    } else if (sharesLoad && streak.allowsGuess() && !loads.isLeasing(caller.id)) {
      if (mayLoad(caller, false)) {
        caller.guessed = true;
        streak.guessing();
        loads.request(caller, LeaseRequest.Kind.GUESSED_VACANT);
      }
    } else {
      reads.read(caller);
    }
  }

  // 3. The judgement of what was read.

  @Override
  public void found(Caller<K, V> caller, StoredAnswer<V> answer) {
    if (hasGone(caller)) {
      return;
    }
    Entry entry = answer.reading.entry();
    if (entry != null) {
      streak.reset();
    }
    caller.slow |= loads.isSlow(caller.id);
    switch (judge.judge(answer.reading, caller)) {
      case SERVE, SERVE_ABSENT -> answers.serve(caller, answer);
      case SERVE_AND_REFRESH -> serveAndRefresh(caller, answer);
      case EXTEND_AND_SERVE -> extendAndServe(caller, answer);
      case READ_AGAIN -> loop.after(UNDECIDED_MILLIS, () -> route(caller));
      case AWAIT_LEASE, LOAD -> missed(caller, answer.reading);
      case FAIL -> answers.fail(caller, encoding.undecodable());
    }
  }

  private void undecodable(Caller<K, V> caller, StoredAnswer<V> answer) {
    caller.unusableStamp = requireNonNull(answer.reading.entry()).stamp();
    caller.loadsAlone |= ++caller.unusableValues > MAX_UNUSABLE_VALUES;
    found(caller, answer);
  }

  /** The caller waits, because nobody may get a value that then expires as if it were idle. */
  private void extendAndServe(Caller<K, V> caller, StoredAnswer<V> answer) {
    Entry entry = requireNonNull(answer.reading.entry());
    budget.hold(entry.payload().length);
    extensions.extend(
        caller.id,
        entry,
        Completion.of(
            outcome -> {
              budget.release(entry.payload().length);
              if (outcome.applied()) {
                answers.serve(caller, answer);
              } else {
                route(caller);
              }
            },
            failure -> {
              budget.release(entry.payload().length);
              if (contents.isReplaceable()) {
                answers.serve(caller, answer);
              } else {
                answers.fail(caller, failure);
              }
            }));
  }

  private void serveAndRefresh(Caller<K, V> caller, StoredAnswer<V> answer) {
    Entry current = requireNonNull(answer.reading.entry());
    if (!caller.loadsAlone && !caller.waitedForRefresh) {
      if (!(caller.function() instanceof CallerBound)) {
        refresher.inBackground(caller, current);
      } else {
        caller.waitedForRefresh = true;
        if (refresher.whileItWaits(caller, current, () -> route(caller))) {
          return;
        }
      }
    }
    answers.serve(caller, answer);
  }

  // 4. The load.

  private void missed(Caller<K, V> caller, Reading reading) {
    Entry entry = reading.entry();
    if (entry != null && entry.kind() == Entry.Kind.FOREIGN) {
      counters.unreadable.increment();
    }
    if (caller.loadFailure != null) {
      answers.fail(caller, caller.loadFailure);
    } else if (!caller.hasLoader()) {
      answers.miss(caller, null);
    } else if (mayLoad(caller, true)) {
      caller.hasStaleCopy = judge.servesWhenSlow(reading, caller);
      if (caller.loadsAlone) {
        loads.loadWithoutLease(caller);
      } else if (entry != null && isContested(entry, caller, reading.now())) {
        loads.loadWithoutLease(caller);
      } else if (entry != null && entry.leaseToken() != 0) {
        caller.seenLease = entry.leaseToken();
        loads.awaitLease(caller, entry);
      } else {
        boolean vacant = entry == null && streak.vacant();
        loads.request(caller, vacant ? LeaseRequest.Kind.VACANT : LeaseRequest.Kind.MISS);
      }
    }
  }

  /** Two releases that cannot decode each other's values must not replace them on every read. */
  private static boolean isContested(Entry entry, Caller<?, ?> caller, long now) {
    return entry.kind() == Entry.Kind.VALUE
        && entry.stamp() == caller.unusableStamp
        && entry.replacedUndecodable()
        && now < Math.min(entry.deadline(), entry.written() + CONTESTED_MILLIS);
  }

  /** Goes on without Redis, which failed or must not be asked. */
  @Override
  public void failed(Caller<K, V> caller, RuntimeException failure) {
    NearCache<K, V> copies = near;
    if (copies == null
        || !copies.servesInOutage()
        || !(failure instanceof RedisUnavailableException)
        || invalidations.pendingFailure(caller.id) != null) {
      fallBack(caller, failure);
      return;
    }
    userThread.execute(() -> {
      NearEntry<V> held = copies.getInOutage(caller.key());
      V value = held == null ? null : held.take();
      loop.execute(
          isAnswer(held, value)
              ? () -> answers.nearCopy(caller, value, failure)
              : () -> fallBack(caller, failure));
    });
  }

  private void fallBack(Caller<K, V> caller, RuntimeException failure) {
    if (hasGone(caller)) {
      return;
    }
    boolean outage = failure instanceof RedisUnavailableException;
    if (caller.loadFailure != null || !survives(failure) || (failClosed && outage)) {
      answers.fail(caller, requireNonNullElse(caller.loadFailure, failure));
      return;
    }
    counters.fallbacks.increment();
    caller.fellBack(failure);
    if (!caller.hasLoader()) {
      answers.miss(caller, null);
    } else if (mayLoad(caller, true)) {
      loads.loadWithoutLease(caller);
    }
  }

  private boolean survives(RuntimeException failure) {
    return contents.isReplaceable() && Failures.allowsFallback(failure);
  }

  /** Fails a caller whose load could never end. */
  private boolean mayLoad(Caller<K, V> caller, boolean knownMiss) {
    if (knownMiss) {
      answers.count(caller, counters.misses);
    }
    WaitNode enclosing = calls.enclosingLoad(caller.origin.context());
    RuntimeException refusal =
        admission.isClosed()
            ? admission.refusal()
            : enclosing == null ? null : enclosing.cycleThrough(calls.cacheName, caller.id);
    if (refusal != null) {
      answers.fail(caller, refusal);
    }
    return refusal == null;
  }

  // 5. What came of the load.

  @Override
  public void left(Caller<K, V> caller, PhaseEnd.Outcome<V> outcome, boolean led) {
    if (caller.guessed) {
      caller.guessed = false;
      streak.guessEnded(led);
    }
    if (hasGone(caller)) {
      return;
    }
    switch (outcome) {
      case PhaseEnd.Loaded<V> loaded -> loaded(caller, loaded, led);
      case PhaseEnd.Found<V>(StoredAnswer<V> answer) -> foundMeanwhile(caller, answer);
      case PhaseEnd.LoadFailed<V> failure -> loadFailed(caller, failure, led);
      case PhaseEnd.RedisFailed<V>(RuntimeException failure) -> failed(caller, failure);
      case PhaseEnd.Dismissed<V> _ -> route(caller);
      case PhaseEnd.OthersFailed<V> _ -> {
        if (mayLoad(caller, true)) {
          loads.loadWithoutLease(caller);
        }
      }
    }
  }

  private void loaded(Caller<K, V> caller, PhaseEnd.Loaded<V> loaded, boolean led) {
    LoadResult<V> result = loaded.result();
    RuntimeException unstored = loaded.unstored();
    if (unstored != null && !survives(unstored)) {
      answers.fail(caller, unstored);
      return;
    }
    if (unstored != null) {
      caller.fellBack(unstored);
    }
    Runnable loadAlone =
        () -> {
          caller.loadsAlone = true;
          route(caller);
        };
    if (!led && result.value() != null && result.copies() == null) {
      loadAlone.run();
    } else if (!caller.mayTake(loaded.validForCallersBefore())) {
      caller.awaitedLease = loaded.lease();
      route(caller);
    } else if (led || result.value() == null) {
      answers.miss(caller, result.value());
    } else {
      answers.copy(caller, result, loadAlone);
    }
  }

  private void foundMeanwhile(Caller<K, V> caller, StoredAnswer<V> answer) {
    caller.awaitedLease = requireNonNull(answer.reading.entry()).stamp();
    if (caller.mayTake(answer.reading.sentAt())) {
      found(caller, answer);
    } else {
      route(caller);
    }
  }

  private void loadFailed(Caller<K, V> caller, PhaseEnd.LoadFailed<V> failure, boolean led) {
    Throwable error = failure.error();
    boolean notForThisCaller =
        switch (error) {
          case LoadWithdrawn _ -> !led;
          case Declined _ -> !(caller.function() instanceof Declined.Expected);
          default -> false;
        };
    answers.count(caller, counters.misses);
    if (notForThisCaller || !caller.mayTake(failure.validForCallersBefore())) {
      route(caller);
    } else if (judge.freshness().staleIfError() > 0
        && !(error instanceof Declined || error instanceof LoadWithdrawn)) {
      caller.loadFailure = error;
      route(caller);
    } else {
      answers.fail(caller, error);
    }
  }

  private boolean hasGone(Caller<K, V> caller) {
    if (caller.cancelled) {
      answers.leave(caller);
    }
    return caller.cancelled;
  }

  // Beside the pipeline.

  /** Reads a key by itself, past the near cache. Emits on the loop. */
  public Mono<Reading> fetch(Key key) {
    return admission.guard(
        Mono.defer(() -> {
          RuntimeException failedWrite = invalidations.pendingFailure(key);
          return failedWrite == null ? plainReader.fetch(key) : Mono.error(failedWrite);
        }));
  }

  /** Returns the cycles that keep keys warm until they are cancelled. */
  public Flux<?> keepWarm(
      Collection<? extends K> keys,
      Function<? super K, ? extends Mono<? extends V>> loader,
      int concurrency) {
    return keepWarm.cycles(keys, loader, concurrency);
  }

  /** Fails the callers that wait for loads, and frees leases and near copies. For the loop only. */
  public void close() {
    observing.dispose();
    loads.close();
    if (near != null) {
      near.reset();
    }
  }
}
