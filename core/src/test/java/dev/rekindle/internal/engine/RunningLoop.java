package dev.rekindle.internal.engine;

import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioIoHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** A loop on real threads, with one cache's hand-off. */
final class RunningLoop implements AutoCloseable {
  final Loop loop;
  final ThreadHandoff handoff;
  private final EventLoop thread;
  private final UserThreads threads;

  RunningLoop(boolean lends, Clock timers) {
    ThreadFactory factory = Thread.ofPlatform().daemon().factory();
    thread =
        lends
            ? new LendingEventLoop(NioIoHandler.newFactory(), factory, Clock.SYSTEM)
            : new DefaultEventLoop(factory);
    loop = new Loop(thread, timers);
    threads = new UserThreads(loop, null);
    handoff = new ThreadHandoff("the test", threads);
  }

  @Override
  public void close() {
    threads.close();
    thread.shutdownGracefully(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
  }
}
