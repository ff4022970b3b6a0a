package dev.rekindle.internal.engine;

import dev.rekindle.OverloadedException;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Mono;

/** Lets users' operations in, until too many are unfinished or Rekindle is closed. Thread-safe. */
public final class Admission {
  private final AtomicLong pending = new AtomicLong();
  private final int limit;
  private volatile boolean closed;

  public Admission(int limit) {
    this.limit = limit;
  }

  /**
   * Counts work as pending. One call may overshoot the limit, so that no bulk call is too large.
   */
  public void enter(long weight) {
    if (closed) {
      throw closed();
    }
    if (pending.getAndAdd(weight) >= limit) {
      leave(weight);
      throw new OverloadedException(
          "Rekindle is overloaded: "
              + limit
              + " operations are pending. Limit the callers' concurrency, or raise maxPendingOperations");
    }
  }

  public void leave(long weight) {
    pending.getAndAdd(-weight);
  }

  /** Returns the work, counted as one operation while it runs. */
  public <T> Mono<T> guard(Mono<T> work) {
    return Mono.using(
        () -> {
          enter(1);
          return 1L;
        },
        weight -> work,
        this::leave);
  }

  /** Returns the error of a call that comes too late. */
  public static IllegalStateException closed() {
    return new IllegalStateException("Rekindle is closed");
  }

  public void close() {
    closed = true;
  }

  public boolean isClosed() {
    return closed;
  }
}
