package dev.rekindle.internal.engine;

import dev.rekindle.OverloadedException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Lets users' operations in, until too many are unfinished, Rekindle is closed or their cache is
 * released. Thread-safe.
 *
 * <p>All caches share one limit. So that one whose loaders hang does not shut the others out, a
 * cache with little pending may go some way beyond it.
 */
public final class Admission {
  /** An operation that waits for a load keeps about this much alive. */
  private static final int BYTES_PER_UNIT = 2048;

  /** A cache has little pending while it has less than this part of the limit. */
  private static final int SMALL_SHARE = 32;

  private static final String CLOSED = "Rekindle is closed";

  private final int limit;
  private final AtomicLong total;
  private final AtomicLong own;
  private final @Nullable Admission parent;
  private final String refusal;
  private volatile boolean closed;

  public Admission(int limit) {
    this(limit, new AtomicLong(), new AtomicLong(), null, CLOSED);
  }

  private Admission(
      int limit, AtomicLong total, AtomicLong own, @Nullable Admission parent, String refusal) {
    this.limit = limit;
    this.total = total;
    this.own = own;
    this.parent = parent;
    this.refusal = refusal;
  }

  /** Returns the limit at which pending work takes about a fifth of the heap. */
  public static int defaultLimit() {
    return (int) Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 5 / BYTES_PER_UNIT);
  }

  /** Returns what an operation that holds this many bytes of key and value counts as. */
  public static int weightOf(int bytes) {
    return 1 + bytes / BYTES_PER_UNIT;
  }

  /** Returns the share of one cache name, which has its own count. */
  public Admission forName() {
    return new Admission(limit, total, new AtomicLong(), this, refusal);
  }

  /** Returns a view of a name's share that can be closed by itself. */
  public Admission forCache(String name) {
    return new Admission(limit, total, own, parent, "cache \"" + name + "\" has been released");
  }

  /**
   * Counts work as pending. One call may overshoot the limit, so that no bulk call is too large.
   */
  public void enter(long weight) {
    if (isClosed()) {
      throw refusal();
    }
    long all = total.getAndAdd(weight);
    long mine = own.getAndAdd(weight);
    if (all >= limit && (mine >= limit / SMALL_SHARE || all - limit >= limit / 4)) {
      leave(weight);
      throw new OverloadedException(
          "Rekindle is overloaded: "
              + limit
              + " operations are pending. Limit the callers' concurrency, or raise maxPendingOperations");
    }
  }

  /** Counts one operation that nobody waits for, unless that would crowd out those of callers. */
  public boolean tryEnterInBackground() {
    boolean room = !isClosed() && 2 * total.get() < limit;
    if (room) {
      add(1);
    }
    return room;
  }

  /** Counts more for an operation that was let in, unless the limit has been reached. */
  public boolean tryAdd(long weight) {
    boolean room = total.get() < limit;
    if (room) {
      add(weight);
    }
    return room;
  }

  /** Counts work that is already under way, whatever the limit. */
  public void add(long weight) {
    total.getAndAdd(weight);
    own.getAndAdd(weight);
  }

  public void leave(long weight) {
    add(-weight);
  }

  public int limit() {
    return limit;
  }

  /** Returns whether this share has nothing pending. */
  public boolean isIdle() {
    return own.get() == 0;
  }

  /** Returns the work, counted as one operation while it runs. */
  public <T> Mono<T> guard(Mono<T> work) {
    return Mono.using(
        () -> {
          enter(1);
          return 1L;
        },
        _ -> work,
        this::leave);
  }

  /** Returns the error of a call that comes after Rekindle was closed. */
  public static IllegalStateException closed() {
    return new IllegalStateException(CLOSED);
  }

  /** Returns the error of a call that comes after {@link #close}. */
  public IllegalStateException refusal() {
    return parent != null && parent.isClosed() ? closed() : new IllegalStateException(refusal);
  }

  public void close() {
    closed = true;
  }

  public boolean isClosed() {
    return closed || (parent != null && parent.closed);
  }
}
