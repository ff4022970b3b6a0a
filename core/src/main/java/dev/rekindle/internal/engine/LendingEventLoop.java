package dev.rekindle.internal.engine;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.concurrent.ThreadPerTaskExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An event loop that can lend its thread to a task, and carries on with a new thread if it does not
 * get that one back. A loan saves waking two threads, which takes as long as a trip to Redis.
 *
 * <p>The <em>holder</em> is the thread that serves the sockets. Between two rounds it may open a
 * loan, and is then a thread like any other: nobody holds the loop. Whoever closes the loan decides
 * who holds it next. That is the lent thread if its task ends in time, and otherwise the
 * <em>standby</em>, which is the thread that Netty started. The standby also does the shutdown.
 */
public final class LendingEventLoop extends SingleThreadIoEventLoop {
  /** The standby ends a loan that it finds open at two looks, this far apart. */
  private static final long LOOK_NANOS = Overruns.LONGEST_NANOS / 2;

  /** As in Netty's own loop. */
  private static final long TASK_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final ThreadFactory holders;
  private final Overruns overruns;
  private final Clock clock;

  /** Counts the openings and closings of loans, so it is odd while one is open. */
  private final AtomicLong loans = new AtomicLong();

  private volatile @Nullable Thread holder;
  private volatile @Nullable Thread standby;
  private volatile boolean standbySleeps;

  /** Whether the standby is to hold the loop for good. */
  private volatile boolean handedBack;

  /** The task of the next loan. For the holder only. */
  private @Nullable Runnable borrower;

  /** Creates it. The handlers must allow their thread to change. */
  public LendingEventLoop(IoHandlerFactory handlers, ThreadFactory holders, Clock clock) {
    super(
        null,
        new ThreadPerTaskExecutor(
            Thread.ofPlatform()
                .name("rekindle-standby")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .factory()),
        handlers);
    this.holders = holders;
    this.clock = clock;
    this.overruns = new Overruns(clock.steadyNanos());
  }

  /** Runs a task after this round, or returns false if it cannot. For the holder only. */
  boolean lend(Runnable task) {
    boolean free = borrower == null && !handedBack && overruns.allowLoanAt(clock.steadyNanos());
    if (free) {
      borrower = task;
    }
    return free;
  }

  @Override
  public boolean inEventLoop(Thread thread) {
    return thread.equals(holder);
  }

  @Override
  protected boolean hasTasks() {
    return borrower != null || super.hasTasks();
  }

  @Override
  protected void run() {
    standby = Thread.currentThread();
    try {
      standBy();
    } finally {
      handedBack = true;
      holder = standby;
    }
    execute(() -> {}); // The holder has used up the shutdown's wake-up.
    super.run();
  }

  private void standBy() {
    holders.newThread(this::hold).start();
    while (!handedBack) {
      long seen = loans.get();
      long until = clock.steadyNanos() + LOOK_NANOS;
      for (long left = LOOK_NANOS; left > 0; left = until - clock.steadyNanos()) {
        LockSupport.parkNanos(left);
      }
      if (seen % 2 == 0) {
        sleepWhile(seen);
      } else if (loans.compareAndSet(seen, seen + 1)) {
        overruns.ran(until - LOOK_NANOS, clock.steadyNanos());
        holders.newThread(this::hold).start();
      }
    }
  }

  /** So that an idle loop costs nothing. */
  private void sleepWhile(long count) {
    standbySleeps = true;
    while (loans.get() == count && !handedBack) {
      LockSupport.park();
    }
    standbySleeps = false;
  }

  private void hold() {
    holder = Thread.currentThread();
    try {
      while (!isShuttingDown()) {
        runIo();
        runAllTasks(TASK_NANOS);
        if (borrower != null && !serveLoan(borrower)) {
          return;
        }
      }
    } finally {
      if (inEventLoop()) {
        handBack();
      }
    }
  }

  private void handBack() {
    Runnable last = borrower;
    borrower = null;
    holder = null;
    handedBack = true;
    LockSupport.unpark(standby);
    if (last != null) {
      Loop.run(last);
    }
  }

  /** Returns whether this thread still holds the loop afterwards. */
  private boolean serveLoan(Runnable task) {
    borrower = null;
    holder = null;
    long loan = loans.incrementAndGet();
    if (standbySleeps) {
      LockSupport.unpark(standby);
    }
    long due = clock.steadyNanos() + LOOK_NANOS;
    Loop.run(task);
    Thread.interrupted(); // The task may have left it set.
    if (!loans.compareAndSet(loan, loan + 1)) {
      return false;
    }
    holder = Thread.currentThread();
    overruns.ran(due, clock.steadyNanos());
    runAllTasks(TASK_NANOS); // What the task has asked for leaves before the sockets are read.
    return true;
  }
}
