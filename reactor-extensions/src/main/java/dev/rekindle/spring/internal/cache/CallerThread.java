package dev.rekindle.spring.internal.cache;

import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.EventLoops;
import dev.rekindle.internal.support.LoadWithdrawn;
import dev.rekindle.operators.internal.InOrder;
import dev.rekindle.operators.internal.Transactions;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.Assert;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Signal;
import reactor.util.context.ContextView;

/**
 * Lends a caller's thread to one call on the reactive path. While the caller waits, its thread runs
 * the method, which so keeps its thread-locals and scoped values: tenant, transaction, MDC.
 *
 * <p>Those cannot be listed, so they cannot be copied. Once the caller has left, the method is
 * withdrawn from the load, and another caller runs its own. It moves to a virtual thread instead if
 * the application says how to carry its context there, or if the caller is an event loop.
 */
public final class CallerThread {
  private static final Logger LOG = LoggerFactory.getLogger(CallerThread.class);
  private static final int MOST_CAUSES = 32;

  /** Code that may block, and may throw anything. */
  @FunctionalInterface
  public interface Work {
    @Nullable Object run() throws Throwable;
  }

  private record Task(Work work, MonoSink<Object> sink, ContextView context) {}

  /**
   * The JDK's blocking queues take a lock, which the I/O thread must not, or spin before they park,
   * which is in vain for as long as a round trip.
   */
  private final Queue<Task> inbox = new ConcurrentLinkedQueue<>();

  private final Thread thread = Thread.currentThread();
  private final Executor elsewhere;
  private volatile boolean bound;
  private volatile boolean left;
  private volatile boolean waitsForAnother;
  private volatile @Nullable Throwable interruption;

  /** Whether the caller has run any work, which must then not be wasted. For its thread only. */
  private boolean worked;

  public CallerThread() {
    this(null);
  }

  /** Takes what carries this thread's context to another, if the application has declared that. */
  public CallerThread(@Nullable TaskDecorator propagation) {
    this.left = !mayBlock();
    this.bound = propagation == null && !left;
    this.elsewhere = propagation == null ? VirtualThreads.EXECUTOR : decorated(propagation);
  }

  /** A decorator captures its context when it is called, long before the task is known. */
  private static Executor decorated(TaskDecorator propagation) {
    Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    Runnable runNext = propagation.decorate(() -> tasks.remove().run());
    return task -> {
      tasks.add(task);
      VirtualThreads.EXECUTOR.execute(runNext);
    };
  }

  public static boolean mayBlock() {
    return EventLoops.mayBlock();
  }

  /** Returns whether work can run only while the caller waits. */
  boolean isBound() {
    return bound;
  }

  /** Runs the work, on the caller's thread if that is still waiting. */
  public Mono<Object> call(Work work) {
    return Mono.create(sink -> send(new Task(work, sink, sink.contextView())));
  }

  /**
   * Ends a read whose load was withdrawn. An interrupted caller gets its method's own exception.
   * One that had left with a future gets a result that is neither stored nor shared.
   */
  public <T> Mono<T> unlessWithdrawn(Mono<T> read, Mono<T> uncached) {
    return read.onErrorResume(
        LoadWithdrawn.class,
        _ -> {
          Throwable own = interruption;
          bound = false;
          return own != null ? Mono.error(own) : uncached;
        });
  }

  void waitsForAnother() {
    waitsForAnother = true;
    wake();
  }

  private void send(Task task) {
    inbox.add(task);
    if (left) {
      leave();
    }
    wake();
  }

  private void wake() {
    if (!left && !thread.equals(Thread.currentThread())) {
      LockSupport.unpark(thread);
    }
  }

  private void leave() {
    left = true;
    for (Task task = inbox.poll(); task != null; task = inbox.poll()) {
      runWithoutCaller(task);
    }
  }

  private void runWithoutCaller(Task task) {
    if (bound) {
      task.sink().error(new LoadWithdrawn());
    } else {
      // Reactor restores the thread-locals that are registered with Micrometer around "handle".
      elsewhere.execute(
          Mono.just(task).handle((it, _) -> run(it)).contextWrite(task.context())::subscribe);
    }
  }

  private void run(Task task) {
    boolean wasInterrupted = Thread.currentThread().isInterrupted();
    Object result;
    try {
      result = EnclosingLoad.of(task.context()).call(task.work()::run);
    } catch (Throwable error) {
      boolean interrupted =
          wasInterrupted || Thread.currentThread().isInterrupted() || isInterruption(error);
      if (interrupted && !left) {
        interruption = error;
      }
      task.sink().error(interrupted && !left ? new LoadWithdrawn() : error);
      return;
    }
    task.sink().success(result);
  }

  /** Code that wraps an interruption often forgets to set the flag again. */
  private static boolean isInterruption(Throwable error) {
    Throwable cause = error;
    for (int depth = 0; cause != null && depth < MOST_CAUSES; depth++, cause = cause.getCause()) {
      if (cause instanceof InterruptedException
          || cause instanceof ClosedByInterruptException
          || (cause instanceof InterruptedIOException
              && !(cause instanceof SocketTimeoutException))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Runs tasks until the condition holds. The interrupt flag is put aside while waiting, and is
   * back for each task and at the end. Returns the interruption that ended the wait, if one did.
   */
  private @Nullable InterruptedException serve(BooleanSupplier done, boolean interruptible) {
    boolean interrupted = Thread.interrupted();
    try {
      while (!done.getAsBoolean()) {
        Task task = inbox.poll();
        if (task != null) {
          worked = true;
          restore(interrupted);
          run(task);
          interrupted = Thread.interrupted();
        } else if (Thread.interrupted()) {
          interrupted = true;
          if (interruptible && !worked) {
            return new InterruptedException();
          }
        } else {
          LockSupport.park(this);
        }
      }
      return null;
    } finally {
      restore(interrupted);
      leave();
    }
  }

  private static void restore(boolean interrupted) {
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private <T> Disposable subscribe(Mono<T> result, AtomicReference<@Nullable Signal<T>> outcome) {
    return inCallersContext(result)
        .materialize()
        .subscribe(signal -> {
          outcome.set(signal);
          wake();
        });
  }

  private static <T> Mono<T> inCallersContext(Mono<T> result) {
    return result
        .contextWrite(Transactions.withThatOfThisThread(EnclosingLoad.context()))
        .contextCapture();
  }

  /**
   * Waits for the result, and throws its error as it is, checked or not. An interrupt ends the wait
   * only if it comes during it, and before the caller has run anything.
   */
  public <T> @Nullable T await(Mono<T> result) {
    return await(result, true);
  }

  private <T> @Nullable T await(Mono<T> result, boolean interruptible) {
    Assert.state(!left, "this thread must not wait for the cache");
    AtomicReference<@Nullable Signal<T>> outcome = new AtomicReference<>();
    Disposable subscription = subscribe(result, outcome);
    InterruptedException interrupt = serve(() -> outcome.get() != null, interruptible);
    Signal<T> signal = outcome.get();
    if (interrupt != null || signal == null) {
      subscription.dispose();
      throw new RekindleException("interrupted while waiting for the cache", interrupt);
    }
    Throwable error = signal.getThrowable();
    if (error != null) {
      CallerThread.<RuntimeException>rethrow(error);
    }
    return signal.get();
  }

  /**
   * Waits for Redis, but not for the future of any method: until there is a result, or this caller
   * has called its method, or another has. What is chained to the returned future may block.
   *
   * @param mustWork whether the method has to run whatever the others do
   */
  public <T> CompletableFuture<T> start(Mono<T> result, boolean mustWork) {
    CompletableFuture<T> inner = inCallersContext(result).toFuture();
    if (!left) {
      var _ = inner.whenComplete((_, _) -> wake());
      // A bulk read can wait for another caller and still have sent this one its own part.
      serve(
          () -> inner.isDone() || worked || (waitsForAnother && !mustWork && inbox.isEmpty()),
          false);
    }
    if (inner.isDone()) {
      return inner;
    }
    CompletableFuture<T> outer = new CompletableFuture<>();
    var _ = outer.whenComplete((_, _) -> inner.cancel(false));
    var _ =
        inner.handleAsync(
            (value, error) ->
                error == null ? outer.complete(value) : outer.completeExceptionally(error),
            VirtualThreads.EXECUTOR);
    return outer;
  }

  @SuppressWarnings("unchecked") // The intercepted method declares it.
  private static <E extends Throwable> void rethrow(Throwable error) throws E {
    throw (E) error;
  }

  public static void write(Mono<?> write) {
    write(List.of(write.then()));
  }

  /**
   * Waits for writes, even if interrupted, as their source has already changed. On a thread that
   * must not block it only starts them, and {@link WriteOrder} keeps later calls behind them.
   */
  public static void write(List<Mono<Void>> writes) {
    if (!mayBlock()) {
      for (Mono<Void> write : writes) {
        WriteOrder.unawaited(write)
            .subscribe(
                null, error -> LOG.warn("A cache write that nobody waited for failed", error));
      }
    } else if (!writes.isEmpty()) {
      new CallerThread().await(InOrder.run(writes), false);
    }
  }
}
