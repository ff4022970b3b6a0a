package dev.rekindle.internal.engine;

import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.util.concurrent.Queues;

/**
 * The one event loop on which a Rekindle keeps its state, and on which all its connections live.
 *
 * <p>Work happens in turns. A turn runs a reply, a timer or nothing, then the tasks in the inbox,
 * then whatever asked to be flushed: that is where batches are cut, so operations that wait at the
 * same moment leave together and a lone one waits for nothing. User code never runs in a turn: see
 * {@link ThreadHandoff}.
 *
 * <p>{@link #execute} is thread-safe. The rest is for the loop's thread unless it says otherwise.
 */
public final class Loop {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
  private static final int TASKS_PER_TURN = 1024;

  private final EventLoop thread;
  private final Clock clock;
  private final Scheduler scheduler;
  private final Queue<Runnable> inbox = Queues.<Runnable>unboundedMultiproducer().get();
  private final ArrayDeque<Runnable> flushes = new ArrayDeque<>();
  private final AtomicBoolean awake = new AtomicBoolean();
  private final Runnable wakeUp = this::wakeUp;
  private boolean inTurn;
  private long sequence;

  public Loop(EventLoop thread, Clock clock) {
    this.clock = clock;
    this.thread = thread;
    this.scheduler = new ClockScheduler(this, this::execute);
  }

  /**
   * Runs a task in this turn or the next. A user thread does not wake the loop for each task, which
   * would cut their batch into pieces, but calls {@link #wake} after a run of them.
   */
  public void execute(Runnable task) {
    executeUnless(task, () -> false);
  }

  /** As {@link #execute}, but wakes nobody if, once the task waits, another is sure to. */
  void executeUnless(Runnable task, BooleanSupplier anotherWakes) {
    inbox.add(task);
    if (!(isCurrent() && inTurn) && !UserThread.isCurrentOf(this) && !anotherWakes.getAsBoolean()) {
      requestTurn();
    }
  }

  /** Starts a turn if tasks wait for one. Thread-safe. */
  void wake() {
    if (!inbox.isEmpty()) {
      requestTurn();
    }
  }

  private void requestTurn() {
    if (!awake.get() && awake.compareAndSet(false, true)) {
      try {
        thread.execute(wakeUp);
      } catch (RejectedExecutionException stopped) {
        wakeUpAfterShutdown();
      }
    }
  }

  /** Runs an I/O or timer event as the start of a turn. Thread-safe. */
  public void turn(Runnable event) {
    if (startTurn(event)) {
      finishTurn();
      resumeIfNeeded();
    }
  }

  /**
   * As {@link #turn}, but leaves the rest of the turn until Netty has read its sockets. Small
   * replies that arrive together then lead to one round of batches, instead of one each.
   */
  public void partialTurn(Runnable event) {
    if (startTurn(event)) {
      inTurn = false;
      requestTurn();
    }
  }

  /** Runs the event, or returns false and leaves it in the inbox if no turn can start here. */
  private boolean startTurn(Runnable event) {
    if (!isCurrent() || inTurn) {
      execute(event);
      return false;
    }
    inTurn = true;
    run(event);
    return true;
  }

  private void wakeUp() {
    inTurn = true;
    finishTurn();
    awake.set(false);
    resumeIfNeeded();
  }

  private void finishTurn() {
    int budget = TASKS_PER_TURN;
    do {
      for (Runnable task; budget > 0 && (task = inbox.poll()) != null; budget--) {
        run(task);
      }
      for (Runnable flush; (flush = flushes.poll()) != null; ) {
        run(flush);
      }
    } while (budget > 0 && !inbox.isEmpty());
    inTurn = false;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A turn logs its own failures.
  private void resumeIfNeeded() {
    if (!inbox.isEmpty() && awake.compareAndSet(false, true)) {
      try {
        // Unlike execute, schedule lets Netty serve the sockets first.
        thread.schedule(wakeUp, 0, TimeUnit.NANOSECONDS);
      } catch (RejectedExecutionException stopped) {
        wakeUpAfterShutdown();
      }
    }
  }

  /** Tasks that raced with closing must still fail their callers. Listeners share one thread. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void wakeUpAfterShutdown() {
    thread.terminationFuture().addListener(done -> wakeUp());
  }

  /** Called before the thread is stopped, which cancels a turn that was scheduled. Thread-safe. */
  public void stopping() {
    if (thread.isShuttingDown()) {
      wakeUpAfterShutdown();
    }
  }

  /** Runs a task so that its failure harms no other. */
  public static void run(Runnable task) {
    try {
      task.run();
    } catch (Throwable e) {
      dropped(e);
    }
  }

  /** Reports an error that has no caller left to go to. */
  public static void dropped(Throwable error) {
    LOG.error("Unexpected error on one of Rekindle's threads", error);
  }

  /** Runs a task once the inbox has been worked off. */
  public void flushLater(Runnable flush) {
    flushes.add(flush);
    if (!inTurn) {
      requestTurn();
    }
  }

  /**
   * Lends the loop's thread to user code after this turn, or returns false if it cannot. See {@link
   * LendingEventLoop}. Thread-safe.
   */
  boolean lend(Runnable task) {
    return thread instanceof LendingEventLoop lender && isCurrent() && lender.lend(task);
  }

  /** Runs a task after a delay, unless it is disposed of first. Thread-safe. */
  public Disposable after(long millis, Runnable task) {
    return afterNanos(TimeUnit.MILLISECONDS.toNanos(millis), task);
  }

  Disposable afterNanos(long nanos, Runnable task) {
    try {
      return clock.schedule(thread, nanos, () -> turn(task));
    } catch (RejectedExecutionException stopped) {
      return Disposables.disposed();
    }
  }

  /** Returns a number greater than all before it, to order subscriptions and commands. */
  public long nextSequence() {
    return ++sequence;
  }

  /** Returns a scheduler for Reactor's timers. Thread-safe. */
  public Scheduler scheduler() {
    return scheduler;
  }

  /** Thread-safe. */
  public boolean isCurrent() {
    return thread.inEventLoop();
  }

  /** Returns monotonic time in milliseconds. Thread-safe. */
  public long millis() {
    return Math.floorDiv(clock.nanos(), 1_000_000);
  }

  /** As {@link #millis}, without what a test has skipped. Thread-safe. */
  public long steadyMillis() {
    return Math.floorDiv(steadyNanos(), 1_000_000);
  }

  /** As {@link #nanos}, without what a test has skipped. Thread-safe. */
  long steadyNanos() {
    return clock.steadyNanos();
  }

  /** Returns zero, unless a test has moved Redis's clock. Thread-safe. */
  public long redisLeadMillis() {
    return clock.redisLeadMillis();
  }

  /** Returns monotonic time in nanoseconds. Thread-safe. */
  public long nanos() {
    return clock.nanos();
  }
}
