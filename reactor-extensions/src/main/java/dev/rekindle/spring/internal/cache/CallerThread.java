package dev.rekindle.spring.internal.cache;

import dev.rekindle.RekindleException;
import dev.rekindle.operators.internal.Transactions;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Signal;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Lets one blocking call go through the reactive path. While the caller waits, its thread runs the
 * loader, which so keeps its thread-locals: transaction, security context, MDC.
 */
public final class CallerThread {
  private static final Logger LOG = LoggerFactory.getLogger(CallerThread.class);

  /** The Context of the load that this thread is running, which nested calls continue. */
  private static final ThreadLocal<Context> LOADING = ThreadLocal.withInitial(Context::empty);

  /** Takes no lock, so the I/O thread can add to it. */
  private final BlockingQueue<Runnable> tasks = new LinkedTransferQueue<>();

  private boolean left;

  /** Code that may block, and may throw anything. */
  @FunctionalInterface
  public interface Work {
    @Nullable Object run() throws Throwable;
  }

  /** Runs the work on the waiting thread or, for a refresh that outlives it, on an elastic one. */
  public Mono<Object> call(Work work) {
    return Mono.create(sink -> execute(() -> run(work, sink)));
  }

  /** As {@code Mono.defer}, but the supplier runs where {@link #call} runs work. */
  public Mono<Void> defer(Supplier<Mono<Void>> supplier) {
    return call(supplier::get).flatMap(supplied -> ((Mono<?>) supplied).then());
  }

  private static void run(Work work, MonoSink<Object> sink) {
    Context outer = LOADING.get();
    LOADING.set(Context.of(sink.contextView()));
    Object result;
    try {
      result = work.run();
    } catch (Throwable error) {
      sink.error(error);
      return;
    } finally {
      LOADING.set(outer);
    }
    sink.success(result);
  }

  private synchronized void execute(Runnable task) {
    if (left) {
      Schedulers.boundedElastic().schedule(task);
    } else {
      tasks.add(task);
    }
  }

  private synchronized void leave() {
    left = true;
    tasks.forEach(this::execute);
  }

  /** Waits for the result, and throws its error as it is, checked or not. */
  public <T> @Nullable T await(Mono<T> result) {
    AtomicReference<@Nullable Signal<T>> outcome = new AtomicReference<>();
    Runnable wake = () -> {};
    Disposable subscription =
        result
            .materialize()
            .contextWrite(Transactions.withThatOfThisThread(LOADING.get()))
            .contextCapture()
            .subscribe(signal -> {
              outcome.set(signal);
              tasks.add(wake);
            });
    Signal<T> signal;
    try {
      while ((signal = outcome.get()) == null) {
        tasks.take().run();
      }
    } catch (InterruptedException e) {
      subscription.dispose();
      Thread.currentThread().interrupt();
      throw new RekindleException("interrupted while waiting for the cache", e);
    } finally {
      tasks.remove(wake);
      leave();
    }
    Throwable error = signal.getThrowable();
    if (error != null) {
      CallerThread.<RuntimeException>rethrow(error);
    }
    return signal.get();
  }

  @SuppressWarnings("unchecked") // The intercepted method declares it.
  private static <E extends Throwable> void rethrow(Throwable error) throws E {
    throw (E) error;
  }

  /** Waits for a write or, on a thread that must not block, only starts it. */
  public static void write(Mono<?> write) {
    if (Schedulers.isInNonBlockingThread()) {
      write.subscribe(
          null, error -> LOG.warn("A cache write that nobody waited for failed", error));
    } else {
      new CallerThread().await(write);
    }
  }
}
