package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Leases;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.LoadWithdrawn;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** The phase that runs the loader under the lease, and then commits its result or releases it. */
final class LeasedLoad<V> implements Phase, LoaderRun.Listener<V> {
  private final Loop loop;
  private final Leases leases;
  private final Reader trackedReader;
  private final Admission admission;
  private final Counters counters;
  private final Key key;
  private final long token;
  private final LoaderRun<V> run;
  private final Consumer<PhaseEnd<V>> onEnd;
  private Disposable timer = Disposables.disposed();
  private Disposable watching = Disposables.disposed();
  private @Nullable KeyWatch watch;
  private boolean hearsPushes;
  private boolean loading = true;

  LeasedLoad(
      Loop loop,
      Leases leases,
      Reader trackedReader,
      Admission admission,
      Counters counters,
      Key key,
      long token,
      LoaderRun<V> run,
      Consumer<PhaseEnd<V>> onEnd) {
    this.loop = loop;
    this.leases = leases;
    this.trackedReader = trackedReader;
    this.admission = admission;
    this.counters = counters;
    this.key = key;
    this.token = token;
    this.run = run;
    this.onEnd = onEnd;
  }

  @Override
  public void start() {
    run.runFor(this);
    setTimer();
  }

  private void setTimer() {
    timer = loop.after(Math.min(run.millisLeft(), leases.renewalMillis()), this::renewOrTimeOut);
  }

  private void renewOrTimeOut() {
    if (run.millisLeft() <= 0) {
      run.timeOut();
      return;
    }
    leases.renew(
        key,
        token,
        Completion.of(
            renewal -> {
              if (!renewal.applied()) {
                overtaken();
              }
            },
            _ -> {}));
    setTimer();
  }

  /**
   * A latecomer must not sit out a load that a write has voided, so the lease is watched for it.
   */
  @Override
  public void callerJoined() {
    if (loading && watching.isDisposed()) {
      watch = new KeyWatch(trackedReader, key);
      watching =
          watch
              .readings()
              .doOnNext(reading -> hearsPushes = reading.tracked())
              .filter(reading -> reading.entry() == null || reading.entry().leaseToken() != token)
              .next()
              .onErrorComplete()
              .subscribe(_ -> overtaken());
    } else if (!hearsPushes) {
      keyChanged();
    }
  }

  @Override
  public void keyChanged() {
    if (watch != null) {
      watch.changed();
    }
  }

  private void overtaken() {
    if (stopLoading()) {
      counters.refusedCommits.increment();
      onEnd.accept(new PhaseEnd.Overtaken<>(run));
    }
  }

  @Override
  public void loaded(LoadResult<V> result) {
    stopLoading();
    if (result.encoded() == null) {
      releaseThen(true, unconfirmed(result, null));
      return;
    }
    // Its size was not known when its caller was let in. The caller's place covers a small one.
    int weight = Admission.weightOf(result.encoded().size()) - 1;
    if (weight > 0 && !admission.tryAdd(weight)) {
      counters.fallbacks.increment();
      leases.release(key, token, false, Completion.IGNORED);
      onEnd.accept(unconfirmed(result, null));
      return;
    }
    leases.commit(
        key,
        token,
        result.encoded(),
        Completion.of(
            commit -> {
              admission.leave(weight);
              if (commit.applied()) {
                onEnd.accept(new PhaseEnd.Loaded<>(result, commit.sentAt(), token, null));
              } else {
                counters.refusedCommits.increment();
                onEnd.accept(unconfirmed(result, null));
              }
            },
            failure -> {
              admission.leave(weight);
              leases.release(key, token, false, Completion.IGNORED);
              onEnd.accept(unconfirmed(result, failure));
            }));
  }

  private PhaseEnd<V> unconfirmed(LoadResult<V> result, @Nullable RuntimeException failure) {
    return new PhaseEnd.Loaded<>(result, run.validForCallersBefore, 0, failure);
  }

  @Override
  public void failed(Throwable error) {
    stopLoading();
    releaseThen(
        !(error instanceof LoadWithdrawn), new PhaseEnd.LoadFailed<>(error, loop.nextSequence()));
  }

  /** Callers hear of it once the lease is free, so that their retry does not wait for it. */
  private void releaseThen(boolean failed, PhaseEnd<V> end) {
    leases.release(
        key, token, failed, Completion.of(_ -> onEnd.accept(end), _ -> onEnd.accept(end)));
  }

  @Override
  public boolean abandon() {
    if (!stopLoading()) {
      return false;
    }
    run.cancel();
    leases.release(key, token, false, Completion.IGNORED);
    return true;
  }

  /** Returns false if it had stopped already. */
  private boolean stopLoading() {
    boolean was = loading;
    loading = false;
    timer.dispose();
    watching.dispose();
    return was;
  }
}
