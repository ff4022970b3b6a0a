package dev.rekindle.internal.transport;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Gives tasks to the application's threads, without depending on them. Those can be blocked or shut
 * down, so a task that has not started after a while is run here. For the loop only.
 */
public final class Errands {
  /** Decoding this much JSON takes several times as long as a change of threads. */
  public static final int WORTHWHILE_BYTES = 128 << 10;

  private static final long PATIENCE_MILLIS = 50;

  private final Loop loop;
  private final ArrayDeque<Errand> sent = new ArrayDeque<>();
  private boolean watching;
  private boolean closed;

  Errands(Loop loop) {
    this.loop = loop;
  }

  /** Runs a task on Reactor's parallel scheduler. */
  public void runAside(Runnable task) {
    run(errand -> Schedulers.parallel().schedule(errand), task);
  }

  void run(Executor executor, Runnable task) {
    Errand errand = new Errand(task);
    try {
      executor.execute(errand);
      sent.add(errand);
      watch();
    } catch (RejectedExecutionException stopped) {
      errand.run();
    }
  }

  private void watch() {
    while (!sent.isEmpty() && (closed || sent.element().isStartedOrOverdue())) {
      sent.remove().run();
    }
    if (!sent.isEmpty() && !watching) {
      watching = true;
      loop.after(
          PATIENCE_MILLIS,
          () -> {
            watching = false;
            watch();
          });
    }
  }

  /** Waits for no other thread from now on, as there will be no timers. */
  void close() {
    closed = true;
    watch();
  }

  /** Runs its task once, on whichever thread comes first. */
  private static final class Errand implements Runnable {
    private final AtomicReference<@Nullable Runnable> task;
    private final long dueBy = Loop.millis() + PATIENCE_MILLIS;

    Errand(Runnable task) {
      this.task = new AtomicReference<>(task);
    }

    boolean isStartedOrOverdue() {
      return task.get() == null || Loop.millis() >= dueBy;
    }

    @Override
    public void run() {
      Runnable taken = task.getAndSet(null);
      if (taken != null) {
        Loop.run(taken);
      }
    }
  }
}
