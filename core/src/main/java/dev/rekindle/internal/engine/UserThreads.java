package dev.rekindle.internal.engine;

import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The threads on which a Rekindle runs user code, and the timer that watches them. Thread-safe.
 *
 * <p>A task given to {@link #execute} gets a platform thread to itself. Virtual threads would not
 * do for that: two tasks that compute can occupy every carrier, and so hold up all other caches.
 */
public final class UserThreads implements Executor {
  private static final long LOOK_MILLIS = 10;
  private static final int MAX_IDLE = 32;
  private static final String NAME = "rekindle-user-";

  final Loop loop;
  private final Executor threads;
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
  private final Deque<ExecutorService> idle = new ConcurrentLinkedDeque<>();
  private final AtomicInteger created = new AtomicInteger();
  private volatile boolean closed;

  /** For the loop only. */
  private final List<BooleanSupplier> looks = new ArrayList<>();

  /** Creates it, with threads of its own unless a test brings a replacement. */
  public UserThreads(Loop loop, @Nullable Executor replacement) {
    this.loop = loop;
    this.threads = replacement != null ? replacement : this::runOnPooledThread;
  }

  @Override
  public void execute(Runnable task) {
    threads.execute(task);
  }

  private void runOnPooledThread(Runnable task) {
    ExecutorService free = idle.pollFirst();
    // BlockHound lets this kind of pool, unlike the others, wait for work on a NonBlocking thread.
    ExecutorService thread = free != null ? free : new ScheduledThreadPoolExecutor(1, this::create);
    thread.execute(() -> {
      Loop.run(task);
      idle.addFirst(thread);
      stopIdleBeyond(closed ? 0 : MAX_IDLE);
    });
  }

  private Thread create(Runnable task) {
    Thread thread = new UserThread(loop, task, NAME + created.incrementAndGet());
    thread.setDaemon(true);
    thread.setContextClassLoader(classLoader);
    return thread;
  }

  private void stopIdleBeyond(int kept) {
    for (ExecutorService spare; idle.size() > kept && (spare = idle.pollLast()) != null; ) {
      // It waits for a lock. After a plain shutdown, the non-blocking thread could wait for one
      // too.
      spawn(spare::shutdownNow);
    }
  }

  /** Runs a task on a virtual thread of its own, for when any number of them may block. */
  void spawn(Runnable task) {
    Thread thread =
        Thread.ofVirtual()
            .name(NAME + "virtual")
            .inheritInheritableThreadLocals(false)
            .unstarted(() -> Loop.run(task));
    thread.setContextClassLoader(classLoader);
    thread.start();
  }

  /** Calls {@code look} on the loop, again and again, until it returns false. */
  void watch(BooleanSupplier look) {
    loop.execute(() -> {
      looks.add(look);
      if (closed) {
        lookAtAll();
      } else if (looks.size() == 1) {
        loop.after(LOOK_MILLIS, this::lookAtAll);
      }
    });
  }

  private void lookAtAll() {
    looks.removeIf(look -> !look.getAsBoolean());
    if (!looks.isEmpty()) {
      loop.after(LOOK_MILLIS, this::lookAtAll);
    }
  }

  /** Returns whether there are no more timers, so that no task may wait behind another. */
  boolean isClosed() {
    return closed;
  }

  /** Stops each thread once it is idle. Later tasks still run, on virtual threads. */
  public void close() {
    closed = true;
    stopIdleBeyond(0);
    loop.execute(this::lookAtAll);
  }
}
