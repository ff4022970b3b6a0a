package dev.rekindle.internal.engine;

import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/** Lets Reactor's operators use the loop and its clock. Thread-safe. */
final class LoopScheduler implements Scheduler {
  private final Loop loop;

  LoopScheduler(Loop loop) {
    this.loop = loop;
  }

  @Override
  public Disposable schedule(Runnable task) {
    Disposable handle = Disposables.single();
    loop.execute(() -> {
      if (!handle.isDisposed()) {
        task.run();
      }
    });
    return handle;
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return loop.afterNanos(unit.toNanos(delay), task);
  }

  /** Each period counts from the run before, so a stall is not followed by a burst. */
  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    Disposable.Swap next = Disposables.swap();
    Runnable run =
        new Runnable() {
          @Override
          public void run() {
            next.replace(schedule(this, period, unit));
            task.run();
          }
        };
    // On the loop, so that the first run cannot come before its timer is stored.
    loop.execute(() -> next.replace(schedule(run, delay, unit)));
    return next;
  }

  @Override
  public long now(TimeUnit unit) {
    return unit.convert(loop.nanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public Worker createWorker() {
    return new LoopWorker();
  }

  /**
   * Keeps its periodic tasks, to cancel them. A single one finds it disposed of, and is skipped.
   */
  private final class LoopWorker implements Worker {
    private final Disposable.Composite periodic = Disposables.composite();

    @Override
    public Disposable schedule(Runnable task) {
      return LoopScheduler.this.schedule(unlessDisposed(task));
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return LoopScheduler.this.schedule(unlessDisposed(task), delay, unit);
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      Disposable timer = LoopScheduler.this.schedulePeriodically(task, delay, period, unit);
      periodic.add(timer);
      return timer;
    }

    private Runnable unlessDisposed(Runnable task) {
      return () -> {
        if (!isDisposed()) {
          task.run();
        }
      };
    }

    @Override
    public void dispose() {
      periodic.dispose();
    }

    @Override
    public boolean isDisposed() {
      return periodic.isDisposed();
    }
  }
}
