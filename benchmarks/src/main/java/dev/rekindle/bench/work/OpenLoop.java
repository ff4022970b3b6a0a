package dev.rekindle.bench.work;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts calls at a fixed rate, from this thread. Latency counts from when a call was due, so a
 * stall is charged to every call that it held up.
 */
final class OpenLoop {
  private OpenLoop() {}

  static Latencies run(Operation operation, int perSecond, Duration length)
      throws InterruptedException {
    long end = System.nanoTime() + length.toNanos();
    return runUntil(operation, perSecond, () -> System.nanoTime() - end >= 0);
  }

  static Latencies runUntil(Operation operation, int perSecond, BooleanSupplier over)
      throws InterruptedException {
    Latencies latencies = new Latencies();
    Semaphore ended = new Semaphore(0);
    AtomicReference<@Nullable Throwable> fault = new AtomicReference<>();
    long start = System.nanoTime();
    int calls = 0;
    do {
      long due = start + calls++ * 1_000_000_000L / perSecond;
      while (System.nanoTime() - due < 0) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      operation.start(error -> {
        latencies.record(System.nanoTime() - due);
        if (error != null) {
          fault.set(error);
        }
        ended.release();
      });
    } while (!over.getAsBoolean());
    Expect.that(
        ended.tryAcquire(calls, Expect.PATIENCE.toSeconds(), TimeUnit.SECONDS),
        "calls did not end");
    Expect.noFault(fault.get());
    return latencies;
  }
}
