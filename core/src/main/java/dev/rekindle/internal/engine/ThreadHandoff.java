package dev.rekindle.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.support.Throttle;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Takes one cache's user code off the loop: codecs, loaders, handlers and subscribers. Thread-safe.
 *
 * <p>Tasks are queued, and one thread of the executor drains the queue, so all the results of a
 * turn cost one wake-up. While the cache's code is quick they cost none, as the loop lends its
 * thread ({@link LendingEventLoop}).
 *
 * <p>A watchdog looks at a queue that is being drained. If no task has ended between two looks, the
 * queue is <em>stalled</em>: until one does, all other tasks go to its <em>overflow</em>. So a task
 * that blocks holds up the rest only briefly, even if it waits for one.
 *
 * <p>The overflow is another such queue, a few deep. Only the last one overflows to virtual
 * threads, and only after a long stall, because tasks that compute would take every carrier of the
 * JVM.
 */
public final class ThreadHandoff implements Executor {
  private static final Logger LOG = LoggerFactory.getLogger(ThreadHandoff.class);
  private static final long REPORT_MILLIS = 1_000;

  /** An event loop has its sockets to serve in between. */
  private static final int TASKS_PER_DRAIN = 1024;

  /** One batch of replies, so that the calls that they lead to leave before the next is decoded. */
  private static final int TASKS_PER_LOAN = 128;

  /** A queue that is longer than this many loans is worth a thread beside the loop. */
  private static final int LOANS_PER_QUEUE = 2;

  /**
   * The cache's code is quick while a drain takes no more than this, and the next for each task.
   */
  private static final long QUICK_DRAIN_NANOS = 200_000;

  private static final long QUICK_TASK_NANOS = 8_000;

  /** So that Redis works on one batch while the next is made. */
  private static final int TASKS_PER_WAKE_UP = 64;

  private static final int SPARE_QUEUES = 4;
  private static final long LAST_STALL_MILLIS = 100;

  private final String owner;
  private final UserThreads threads;
  private final Loop loop;
  private final Executor executor;
  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final Runnable startDraining = this::startDraining;
  private final BooleanSupplier wakesLoopSoon = this::wakesLoopSoon;
  private final Throttle reports;
  private final int spares;
  private final AtomicReference<@Nullable ThreadHandoff> spare = new AtomicReference<>();

  /** Null unless it may borrow the loop's thread. */
  private final @Nullable Overruns overruns;

  /** Set by whoever arranges a drain, who alone may then advance {@link #progress}. */
  private final AtomicBoolean draining = new AtomicBoolean();

  private final AtomicBoolean watched = new AtomicBoolean();
  private final AtomicLong progress = new AtomicLong();
  private volatile @Nullable Thread drainer;
  private volatile long stalledAt = -1;

  /** The loans since the queue was last empty. For whoever drains it. */
  private int loans;

  // The watchdog's, on the loop.
  private long progressSeen = -1;
  private long seenAt;
  private boolean reported;

  /** Creates a hand-off to Rekindle's own threads. The watchdog's report names the owner. */
  public ThreadHandoff(String owner, UserThreads threads) {
    this(
        owner,
        threads,
        threads,
        SPARE_QUEUES,
        new Throttle(),
        new Overruns(threads.loop.steadyNanos()));
  }

  private ThreadHandoff(
      String owner,
      UserThreads threads,
      Executor executor,
      int spares,
      Throttle reports,
      @Nullable Overruns overruns) {
    this.owner = owner;
    this.threads = threads;
    this.loop = threads.loop;
    this.executor = executor;
    this.spares = spares;
    this.reports = reports;
    this.overruns = overruns;
  }

  /** Returns a hand-off of the same cache to a thread of the application's. */
  ThreadHandoff to(Executor thread) {
    ThreadHandoff handoff = new ThreadHandoff(owner, threads, thread, spares + 1, reports, null);
    handoff.spare.set(this);
    return handoff;
  }

  /** Returns a scheduler that runs its tasks here, on the loop's clock, and in no fixed order. */
  public Scheduler scheduler() {
    return new ClockScheduler(loop, this);
  }

  /**
   * Moves signals from the loop to a user thread, and from there to the cache's scheduler if it has
   * one. They cannot go to that directly, as a scheduler may run a task on its caller.
   */
  public <T> Mono<T> emit(Mono<T> fromLoop, @Nullable Scheduler emitOn) {
    Mono<T> here = fromLoop.publishOn(scheduler());
    return emitOn == null ? here : here.publishOn(emitOn);
  }

  /** As for a {@code Mono}. Each step reads one item ahead. */
  public <T> Flux<T> emit(Flux<T> fromLoop, @Nullable Scheduler emitOn) {
    Flux<T> here = LoopDriven.of(fromLoop, loop).publishOn(scheduler(), 1);
    return emitOn == null ? here : here.publishOn(emitOn, 1);
  }

  /** Returns a worker whose tasks run here, in order even when one of them blocks. */
  public Scheduler.Worker serialWorker() {
    return Schedulers.fromExecutor(this, true).createWorker();
  }

  @Override
  public void execute(Runnable task) {
    if (threads.isClosed() || (stalledAt >= 0 && stalledAt == progress.get())) {
      overflow(task);
      return;
    }
    queue.add(task);
    drainSoon();
  }

  /**
   * Gives the loop a task whose answer will come here. It does not wake the loop during a drain,
   * which does that after each run of tasks. Blocked callers resume one by one as they are
   * answered, and so their next calls still leave together.
   */
  public void askLoop(Runnable task) {
    loop.executeUnless(task, wakesLoopSoon);
  }

  /** If the drain gets stuck after all, the watchdog's next look starts a turn. */
  private boolean wakesLoopSoon() {
    return drainer != null && stalledAt < 0 && !threads.isClosed();
  }

  private void drainSoon() {
    if (!draining.get() && draining.compareAndSet(false, true)) {
      progress.incrementAndGet();
      if (loop.isCurrent()) {
        loop.flushLater(startDraining);
      } else {
        startDraining();
      }
    } else if (threads.isClosed()) {
      spread();
    }
  }

  private void startDraining() {
    if (!watched.get() && watched.compareAndSet(false, true)) {
      threads.watch(this::look);
    }
    if (overruns != null
        && overruns.allowLoanAt(loop.steadyNanos())
        && loop.lend(() -> drain(true))) {
      return;
    }
    Runnable drain = () -> drain(false);
    try {
      executor.execute(drain);
    } catch (RejectedExecutionException _) {
      threads.spawn(drain);
    }
  }

  private void drain(boolean onLoan) {
    drainer = Thread.currentThread();
    runTasks(onLoan ? TASKS_PER_LOAN : TASKS_PER_DRAIN);
    loans = onLoan && !queue.isEmpty() ? loans + 1 : 0;
    boolean borrowsAgain = loans > 0 && loans < LOANS_PER_QUEUE;
    drainer = null;
    stalledAt = -1;
    draining.set(false);
    if (borrowsAgain) {
      loop.execute(this::drainSoon);
    } else if (!queue.isEmpty()) {
      drainSoon();
    }
    loop.wake();
  }

  private void runTasks(int most) {
    long count = progress.incrementAndGet();
    long began = loop.steadyNanos();
    int done = 0;
    for (Runnable task; done < most && (task = queue.poll()) != null; ) {
      Loop.run(task);
      progress.lazySet(++count);
      if (++done % TASKS_PER_WAKE_UP == 0) {
        loop.wake();
      }
    }
    if (overruns != null) {
      overruns.ran(began + QUICK_DRAIN_NANOS + done * QUICK_TASK_NANOS, loop.steadyNanos());
    }
  }

  /** Returns whether to look again. */
  private boolean look() {
    if (threads.isClosed()) {
      spread();
      return false;
    }
    if (!draining.get()) {
      watched.set(false);
      return draining.get() && watched.compareAndSet(false, true);
    }
    long seen = progress.get();
    Thread stuck = drainer;
    if (seen != progressSeen) {
      progressSeen = seen;
      seenAt = loop.millis();
      reported = false;
    } else if (stuck != null || !executor.equals(threads)) {
      // A thread of Rekindle's own that has not begun is only waiting for a processor.
      long millis = loop.millis() - seenAt;
      if (spares > 0 || millis >= LAST_STALL_MILLIS) {
        stalledAt = seen;
        spread();
      }
      if (stuck != null && millis >= REPORT_MILLIS && !reported) {
        reported = true;
        threads.spawn(() -> report(stuck));
      }
    }
    return true;
  }

  private void spread() {
    for (Runnable task; (task = queue.poll()) != null; ) {
      overflow(task);
    }
  }

  private void overflow(Runnable task) {
    if (spares == 0 || threads.isClosed()) {
      threads.spawn(task);
      return;
    }
    requireNonNull(
            spare.updateAndGet(known ->
                known != null
                    ? known
                    : new ThreadHandoff(owner, threads, threads, spares - 1, reports, null)))
        .execute(task);
  }

  private void report(Thread stuck) {
    Exception where = new IllegalStateException("the stack of " + stuck.getName());
    where.setStackTrace(stuck.getStackTrace());
    reports.occurred(_ ->
        LOG.warn(
            "A loader, codec, handler or subscriber of {} has held the non-blocking thread"
                + " {} for over {} ms. Move blocking work to a scheduler, for example with emitOn",
            owner,
            stuck.getName(),
            REPORT_MILLIS,
            where));
  }
}
