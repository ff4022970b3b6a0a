package dev.rekindle.internal.engine;

import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;

/**
 * The source of every local deadline and timer. A test supplies one that it can move. Thread-safe.
 */
public interface Clock {
  Clock SYSTEM =
      new Clock() {
        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
          Future<?> timer = thread.schedule(task, nanos, TimeUnit.NANOSECONDS);
          return () -> {
            try {
              timer.cancel(false);
            } catch (RejectedExecutionException _) {
              // Netty cancels on the thread, which has ended and taken its timers along.
            }
          };
        }
      };

  /** Returns monotonic time. */
  long nanos();

  /** Returns monotonic time without what a test has skipped, to judge connections by. */
  default long steadyNanos() {
    return nanos();
  }

  /** Returns how far a test has put Redis's clock ahead of the one that the server shows. */
  default long redisLeadMillis() {
    return 0;
  }

  /** Runs a task on a thread after a delay, unless it is disposed of first. */
  Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task);
}
