package dev.rekindle;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.rekindle.internal.engine.Clock;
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

/**
 * Real time plus an offset that a test can raise. Thread-safe.
 *
 * <p>Redis's clock does not move with it. To an instance, a jump is like a pause of its JVM: it
 * takes Redis's clock to be that much later until its next heartbeat, and a command that is
 * unanswered during a jump past the command timeout can break the connection.
 */
public final class MovableClock implements Clock {
  private final AtomicLong offset = new AtomicLong();
  private final Set<Timer> timers = ConcurrentHashMap.newKeySet();

  /** Makes this the clock of the instance that the builder makes, and returns the builder. */
  public Rekindle.Builder drive(Rekindle.Builder builder) {
    return give(this, builder);
  }

  /** Gives any clock to a builder, for tests outside this package. */
  public static Rekindle.Builder give(Clock clock, Rekindle.Builder builder) {
    return builder.clock(clock);
  }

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
    return System.nanoTime() + offset.get();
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
