package dev.rekindle;

import dev.rekindle.internal.engine.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import reactor.core.Disposable;

/** The system's clock, which also lets a test run code on an instance's I/O thread. */
public final class IoThreadAccess implements Clock, Executor {
  private final CompletableFuture<Executor> thread = new CompletableFuture<>();

  /** Makes this the clock of the instance that the builder makes, and returns the builder. */
  public Rekindle.Builder into(Rekindle.Builder builder) {
    return builder.clock(this);
  }

  @Override
  public void execute(Runnable task) {
    thread.join().execute(task);
  }

  @Override
  public long nanos() {
    return SYSTEM.nanos();
  }

  @Override
  public Disposable schedule(ScheduledExecutorService loop, long nanos, Runnable task) {
    thread.complete(loop);
    return SYSTEM.schedule(loop, nanos, task);
  }
}
