package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Loop;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds the memory of one cache's values between Redis and their decoding. A value's size is known
 * only once it arrives, so there are two checks. A read that is expected to be large waits here for
 * room. A value that arrives when there is none is dropped, and read again as one of those. For the
 * loop only, but for {@link #release}.
 */
public final class ReplyBudget {
  /** Smaller values are covered by their operation's place in the admission limit. */
  private static final int COUNTED_BYTES = 2048;

  private record Waiter(int bytes, Runnable send) {}

  private final Loop loop;
  private final long limit = Math.clamp(Runtime.getRuntime().maxMemory() / 32, 4 << 20, 64 << 20);
  private final ArrayDeque<Waiter> waiters = new ArrayDeque<>();

  /** The bytes that have arrived and are not decoded yet. */
  private final AtomicLong held = new AtomicLong();

  /** The bytes that reads in flight expect. */
  private long reserved;

  private volatile boolean hasWaiters;

  public ReplyBudget(Loop loop) {
    this.loop = loop;
  }

  static boolean counts(int bytes) {
    return bytes >= COUNTED_BYTES;
  }

  /** Runs {@code send} once there is room, which is then taken until {@link #unreserve}. */
  void reserve(int bytes, Runnable send) {
    waiters.add(new Waiter(bytes, send));
    hasWaiters = true;
    admit();
  }

  void unreserve(int bytes) {
    reserved -= bytes;
    if (hasWaiters) {
      loop.execute(this::admit); // By then, what has arrived is counted as held.
    }
  }

  private void admit() {
    while (!waiters.isEmpty() && fits(reserved + held.get(), waiters.element().bytes, limit)) {
      Waiter next = waiters.remove();
      reserved += next.bytes;
      next.send.run();
    }
    hasWaiters = !waiters.isEmpty();
  }

  /** Returns whether more is held than there is room for. If so, runs a task once it is not. */
  boolean isExceededUntil(Runnable resume) {
    boolean exceeded = held.get() > limit;
    if (exceeded) {
      reserve(0, () -> loop.execute(resume));
    }
    return exceeded;
  }

  /** Returns whether a value may be kept, after others of the same reply. */
  boolean hasRoom(long keptOfReply, int bytes) {
    return fits(held.get() + keptOfReply, bytes, 2 * limit);
  }

  /** A value of any size fits by itself. */
  private static boolean fits(long used, int bytes, long room) {
    return used == 0 || used + bytes <= room;
  }

  /** Counts a value that waits to be decoded. */
  public void hold(int bytes) {
    if (counts(bytes)) {
      held.addAndGet(bytes);
    }
  }

  /** Undoes {@link #hold}. Thread-safe. */
  public void release(int bytes) {
    if (counts(bytes)) {
      held.addAndGet(-bytes);
      if (hasWaiters) {
        loop.execute(this::admit);
      }
    }
  }
}
