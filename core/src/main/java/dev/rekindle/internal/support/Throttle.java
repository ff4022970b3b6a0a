package dev.rekindle.internal.support;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/**
 * Keeps a recurring failure from flooding the log, and from stalling the I/O thread with it.
 * Thread-safe.
 */
public final class Throttle {
  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final AtomicLong nextAt = new AtomicLong(System.nanoTime());
  private final AtomicLong unlogged = new AtomicLong();

  /**
   * Counts an occurrence. At most once in 10 s, calls {@code log} with the count since it last did.
   */
  public void occurred(LongConsumer log) {
    unlogged.incrementAndGet();
    long now = System.nanoTime();
    long due = nextAt.get();
    if (now - due >= 0 && nextAt.compareAndSet(due, now + INTERVAL_NANOS)) {
      log.accept(unlogged.getAndSet(0));
    }
  }
}
