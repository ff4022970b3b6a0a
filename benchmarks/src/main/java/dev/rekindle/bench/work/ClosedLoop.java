package dev.rekindle.bench.work;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** Keeps a fixed number of calls in flight: each lane starts a call when its last one ends. */
final class ClosedLoop {
  private final Operation operation;
  private final Executor callers;
  private final CountDownLatch running;
  private volatile boolean stopped;
  private volatile @Nullable Throwable fault;

  private ClosedLoop(Operation operation, int inFlight, Executor callers) {
    this.operation = operation;
    this.callers = callers;
    running = new CountDownLatch(inFlight);
  }

  /** Returns the number of calls made, once the last of them has ended. */
  static long run(Operation operation, int inFlight, Executor callers, Duration length)
      throws InterruptedException {
    ClosedLoop loop = new ClosedLoop(operation, inFlight, callers);
    List<Lane> lanes = Stream.generate(() -> loop.new Lane()).limit(inFlight).toList();
    // Another thread ends the round, as calls that complete at once never give this one back.
    Schedulers.single().schedule(() -> loop.stopped = true, length.toNanos(), TimeUnit.NANOSECONDS);
    lanes.forEach(callers::execute);
    if (!loop.running.await(length.toNanos(), TimeUnit.NANOSECONDS)) {
      Expect.done(loop.running);
    }
    Expect.noFault(loop.fault);
    return lanes.stream().mapToLong(lane -> lane.calls).sum();
  }

  private final class Lane implements Runnable, Consumer<@Nullable Throwable> {
    private final AtomicInteger turns = new AtomicInteger();
    private long calls;

    @Override
    public void run() {
      // A call that ends before it returns must not start the next one from inside itself.
      if (turns.getAndIncrement() == 0) {
        do {
          operation.start(this);
        } while (turns.decrementAndGet() != 0);
      }
    }

    @Override
    public void accept(@Nullable Throwable error) {
      calls++;
      if (error != null) {
        fault = error;
        stopped = true;
      }
      if (stopped) {
        running.countDown();
      } else {
        callers.execute(this);
      }
    }
  }
}
