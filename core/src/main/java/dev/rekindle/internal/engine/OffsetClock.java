package dev.rekindle.internal.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/** Real time plus an offset that a test can raise. Thread-safe. */
public class OffsetClock implements Clock {
  private final AtomicLong offset = new AtomicLong();
  private final Set<Timer> timers = ConcurrentHashMap.newKeySet();

  /**
   * Moves the time on, and hands the timers that become due to their threads, earliest first. It
   * does not wait for them. A timer that one of them sets counts from the new time.
   */
  public synchronized void advance(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("time cannot go back, but was advanced by " + time);
    }
    offset.addAndGet(time.toNanos());
    long now = nanos();
    for (Timer timer :
        timers.stream().sorted(Comparator.comparingLong(each -> each.due - now)).toList()) {
      try {
        timer.arm();
      } catch (RejectedExecutionException instanceClosed) {
        timer.dispose();
      }
    }
  }

  @Override
  public long nanos() {
    return SYSTEM.nanos() + offset.get();
  }

  @Override
  public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
    Timer timer = new Timer(thread, nanos() + Math.min(nanos, Long.MAX_VALUE / 2), task);
    timers.add(timer);
    timer.arm();
    return timer;
  }

  /** Runs once, however often it is armed: whoever takes it from the set runs it. */
  private final class Timer implements Disposable {
    final long due;
    private final ScheduledExecutorService thread;
    private final Runnable task;
    private volatile @Nullable Future<?> alarm;

    Timer(ScheduledExecutorService thread, long due, Runnable task) {
      this.thread = thread;
      this.due = due;
      this.task = task;
    }

    /** Takes no lock, as it runs on event loops. A superseded alarm is left to ring in vain. */
    void arm() {
      alarm = thread.schedule(this::fire, Math.max(0, due - nanos()), NANOSECONDS);
    }

    private void fire() {
      if (timers.remove(this)) {
        task.run();
      }
    }

    @Override
    public void dispose() {
      timers.remove(this);
      Future<?> latest = alarm;
      if (latest != null) {
        latest.cancel(false);
      }
    }
  }
}
