package dev.rekindle.internal.engine;

import dev.rekindle.internal.support.EventLoops;
import io.netty.channel.EventLoop;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.scheduler.NonBlocking;

/**
 * Chooses where a read is answered. One that came from a reactive event loop, such as a WebFlux
 * server's, goes back there, which saves a change of threads when the response is written.
 * Thread-safe.
 */
public final class CallerLoopDispatcher {
  private final Loop loop;
  private final ThreadHandoff own;
  private final boolean enabled;
  private final Map<EventLoop, ThreadHandoff> byEventLoop = new ConcurrentHashMap<>();

  /** Creates it. A cache whose results go on to a scheduler has no use for the way back. */
  public CallerLoopDispatcher(Loop loop, ThreadHandoff own, boolean enabled) {
    this.enabled = enabled;
    this.loop = loop;
    this.own = own;
  }

  /** Returns where to answer a read that the current thread subscribes to. */
  public ThreadHandoff forCurrentThread() {
    EventLoop caller =
        enabled && Thread.currentThread() instanceof NonBlocking ? EventLoops.current() : null;
    if (caller == null || loop.isCurrent()) {
      return own;
    }
    ThreadHandoff known = byEventLoop.get(caller);
    if (known != null) {
      return known;
    }
    byEventLoop.keySet().removeIf(EventLoop::isShuttingDown);
    return byEventLoop.computeIfAbsent(caller, own::to);
  }
}
