package dev.rekindle;

import dev.rekindle.internal.engine.Clock;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import reactor.core.Disposable;

/** An instance's clock and user threads, on which nothing happens until a test says so. */
public final class SteppedEngine implements Clock {
  private final Queue<Timer> timers = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> handoffs = new ConcurrentLinkedQueue<>();
  private volatile long now;

  /** Takes over the instance that the builder makes, and returns the builder. */
  public Rekindle.Builder drive(Rekindle.Builder builder) {
    return builder.clock(this).userThreads(handoffs::add);
  }

  /** Returns the timers that are set, in the order in which they were. */
  public List<Timer> timers() {
    return List.copyOf(timers);
  }

  /** Returns the tasks that wait for a user thread. Whoever runs one removes it. */
  public Queue<Runnable> handoffs() {
    return handoffs;
  }

  /** Moves the time on, and fires no timer. */
  public void skip(long nanos) {
    now = nanos() + nanos;
  }

  @Override
  public long nanos() {
    return now;
  }

  @Override
  public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
    Timer timer = new Timer(thread, now + nanos, task);
    timers.add(timer);
    return timer;
  }

  /** A task that waits for its time. */
  public final class Timer implements Disposable {
    public final long due;
    private final ScheduledExecutorService thread;
    private final Runnable task;
    private volatile boolean disposed;

    private Timer(ScheduledExecutorService thread, long due, Runnable task) {
      this.thread = thread;
      this.due = due;
      this.task = task;
    }

    /** Moves the time on to this timer's, so that earlier ones are late, and fires it. */
    public void fire() {
      timers.remove(this);
      now = Math.max(now, due);
      thread.execute(() -> {
        if (!disposed) {
          task.run();
        }
      });
    }

    @Override
    public void dispose() {
      disposed = true;
      timers.remove(this);
    }
  }
}
