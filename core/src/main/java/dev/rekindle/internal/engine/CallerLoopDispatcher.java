package dev.rekindle.internal.engine;

import io.netty.channel.EventLoop;
import io.netty.util.internal.ThreadExecutorMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.NonBlocking;

/**
 * Takes results back to the event loops that asked for them, so that what a server does next, such
 * as writing the response, is spread over its own threads. A turn's results for one event loop
 * travel together. For the loop only, but for {@link #current}.
 */
public final class CallerLoopDispatcher {
  /** A subscriber's event loop. */
  public record Origin(Thread thread, EventLoop executor) {}

  private final Loop loop;
  private final ThreadHandoff errands;
  private final Map<Thread, List<Runnable>> waiting = new HashMap<>();

  public CallerLoopDispatcher(Loop loop, ThreadHandoff errands) {
    this.loop = loop;
    this.errands = errands;
  }

  /** Returns this thread's event loop, if it is a reactive one other than Rekindle's, or null. */
  public @Nullable Origin current() {
    Thread thread = Thread.currentThread();
    return thread instanceof NonBlocking
            && !loop.isCurrent()
            && ThreadExecutorMap.currentExecutor() instanceof EventLoop executor
        ? new Origin(thread, executor)
        : null;
  }

  /** Runs a signal to a subscriber on its event loop, unless that is blocked. */
  public void signal(Origin origin, Runnable signal) {
    List<Runnable> signals = waiting.get(origin.thread);
    if (signals == null) {
      signals = new ArrayList<>();
      waiting.put(origin.thread, signals);
      loop.flushLater(() -> send(origin));
    }
    signals.add(signal);
  }

  private void send(Origin origin) {
    List<Runnable> signals = Objects.requireNonNull(waiting.remove(origin.thread));
    // One that waits for its sockets is runnable. One that is parked may wait for this very result.
    errands.run(
        origin.executor,
        () -> origin.thread.getState() != Thread.State.RUNNABLE,
        () -> signals.forEach(Loop::run));
  }
}
