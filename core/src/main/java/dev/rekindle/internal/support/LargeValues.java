package dev.rekindle.internal.support;

import java.util.concurrent.RejectedExecutionException;
import reactor.core.scheduler.Schedulers;

/** Keeps the codec's work on large values off the I/O thread, where it would hold up small ones. */
public final class LargeValues {
  /** JSON of this size takes several times as long to read as a change of threads. */
  private static final int BYTES = 128 << 10;

  private LargeValues() {}

  public static boolean isLarge(byte[] payload) {
    return payload.length >= BYTES;
  }

  /** Runs a task on Reactor's parallel scheduler, or here if that is shutting down. */
  public static void runAside(Runnable task) {
    try {
      Schedulers.parallel().schedule(task);
    } catch (RejectedExecutionException stopped) {
      task.run();
    }
  }
}
