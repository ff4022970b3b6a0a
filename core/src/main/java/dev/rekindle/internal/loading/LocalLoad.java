package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Loop;
import java.util.function.Consumer;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * The phase that runs a loader without the lease, and so stores nothing: in an outage, for a
 * private caller, or after a write has overtaken it.
 */
final class LocalLoad<V> implements Phase, LoaderRun.Listener<V> {
  private final Loop loop;
  private final LoaderRun<V> run;
  private final Consumer<PhaseEnd<V>> onEnd;
  private Disposable timer = Disposables.disposed();

  LocalLoad(Loop loop, LoaderRun<V> run, Consumer<PhaseEnd<V>> onEnd) {
    this.loop = loop;
    this.run = run;
    this.onEnd = onEnd;
  }

  @Override
  public void start() {
    run.runFor(this);
    timer = loop.after(run.millisLeft(), run::timeOut);
  }

  @Override
  public void loaded(LoadResult<V> result) {
    timer.dispose();
    onEnd.accept(new PhaseEnd.Loaded<>(result, run.validForCallersBefore, 0, null));
  }

  @Override
  public void failed(Throwable error) {
    timer.dispose();
    onEnd.accept(new PhaseEnd.LoadFailed<>(error, loop.nextSequence()));
  }

  @Override
  public boolean abandon() {
    timer.dispose();
    run.cancel();
    return true;
  }
}
