package dev.rekindle.internal.engine;

import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Gives tasks to the application's threads, without depending on them. Those can be blocked or shut
 * down, so a task that has not started after a while is run here. For the loop only.
 */
public final class ThreadHandoff {
  /** Decoding this much JSON takes several times as long as a change of threads. */
  public static final int WORTHWHILE_BYTES = 128 << 10;

  private static final long PATIENCE_MILLIS = 50;
  private static final long LOOK_MILLIS = 2;

  private final Loop loop;
  private final ArrayDeque<Errand> sent = new ArrayDeque<>();
  private boolean watching;
  private boolean closed;

  public ThreadHandoff(Loop loop) {
    this.loop = loop;
  }

  /** Runs a task on Reactor's parallel scheduler. */
  public void runAside(Runnable task) {
    run(errand -> Schedulers.parallel().schedule(errand), () -> false, task);
  }

  /** Runs a task on an executor, or here as soon as that is known to be blocked. */
  void run(Executor executor, BooleanSupplier blocked, Runnable task) {
    Errand errand = new Errand(task, blocked);
    if (blocked.getAsBoolean()) {
      errand.run();
      return;
    }
    try {
      executor.execute(errand);
      sent.add(errand);
      watch();
    } catch (RejectedExecutionException stopped) {
      errand.run();
    }
  }

  private void watch() {
    while (!sent.isEmpty() && (closed || sent.element().isNotWorthWaitingFor())) {
      sent.remove().run();
    }
    if (!sent.isEmpty() && !watching) {
      watching = true;
      loop.after(
          LOOK_MILLIS,
          () -> {
            watching = false;
            watch();
          });
    }
  }

  /** Waits for no other thread from now on, as there will be no timers. */
  public void close() {
    closed = true;
    watch();
  }

  /** Runs its task once, on whichever thread comes first. */
  private final class Errand implements Runnable {
    private final AtomicReference<@Nullable Runnable> task;
    private final BooleanSupplier blocked;
    private final long dueBy = loop.millis() + PATIENCE_MILLIS;

    Errand(Runnable task, BooleanSupplier blocked) {
      this.task = new AtomicReference<>(task);
      this.blocked = blocked;
    }

    boolean isNotWorthWaitingFor() {
      return task.get() == null || loop.millis() >= dueBy || blocked.getAsBoolean();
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
