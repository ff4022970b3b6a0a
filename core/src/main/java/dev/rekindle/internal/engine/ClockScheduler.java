package dev.rekindle.internal.engine;

import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/**
 * Lets Reactor's operators use the loop's clock, with their tasks run by an executor. Thread-safe.
 */
final class ClockScheduler implements Scheduler {
  private final Loop loop;
  private final Executor executor;

  ClockScheduler(Loop loop, Executor executor) {
    this.executor = executor;
    this.loop = loop;
  }

  @Override
  public Disposable schedule(Runnable task) {
    Disposable handle = Disposables.single();
    executor.execute(() -> {
      if (!handle.isDisposed()) {
        task.run();
      }
    });
    return handle;
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return loop.afterNanos(unit.toNanos(delay), () -> executor.execute(task));
  }

  /** Each period counts from the run before, so a stall is not followed by a burst. */
  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    Disposable.Swap next = Disposables.swap();
    Runnable run =
        new Runnable() {
          @Override
          public void run() {
            if (!next.isDisposed()) {
              task.run();
              // On the loop, so that the timer is stored before it can fire.
              loop.execute(() -> next.replace(schedule(this, period, unit)));
            }
          }
        };
    return Disposables.composite(schedule(run, delay, unit), next);
  }

  @Override
  public long now(TimeUnit unit) {
    return unit.convert(loop.nanos(), TimeUnit.NANOSECONDS);
  }

  @Override
  public Worker createWorker() {
    return new ClockWorker();
  }

  /**
   * Keeps its periodic tasks, to cancel them. A single one finds it disposed of, and is skipped.
   */
  private final class ClockWorker implements Worker {
    private final Disposable.Composite periodic = Disposables.composite();

    @Override
    public Disposable schedule(Runnable task) {
      return ClockScheduler.this.schedule(unlessDisposed(task));
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return ClockScheduler.this.schedule(unlessDisposed(task), delay, unit);
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      Disposable timer = ClockScheduler.this.schedulePeriodically(task, delay, period, unit);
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
