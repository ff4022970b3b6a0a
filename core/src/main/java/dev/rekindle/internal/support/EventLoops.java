package dev.rekindle.internal.support;

import io.netty.channel.EventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** Tells the threads that may wait from those that serve connections. */
public final class EventLoops {
  private EventLoops() {}

  /**
   * Returns whether this thread may wait for Redis. Lettuce's event loops are not marked as
   * non-blocking, and with shared client resources one of them reads Rekindle's replies.
   */
  public static boolean mayBlock() {
    return !Schedulers.isInNonBlockingThread() && current() == null;
  }

  /** Returns the event loop that this thread is, or null. Netty has no public way to find it. */
  public static @Nullable EventLoop current() {
    return ThreadExecutorMap.currentExecutor() instanceof EventLoop loop ? loop : null;
  }
}
