package dev.rekindle.internal.support;

import io.netty.channel.EventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import reactor.core.scheduler.Schedulers;

/** Tells the threads that may wait from those that serve connections. */
public final class EventLoops {
  private EventLoops() {}

  /**
   * Returns whether this thread may wait for Redis. Lettuce's event loops are not marked as
   * non-blocking, and with shared client resources one of them reads Rekindle's replies.
   */
  public static boolean mayBlock() {
    return !Schedulers.isInNonBlockingThread()
        && !(ThreadExecutorMap.currentExecutor() instanceof EventLoop);
  }
}
