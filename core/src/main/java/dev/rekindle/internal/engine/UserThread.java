package dev.rekindle.internal.engine;

import reactor.core.scheduler.NonBlocking;

/** A pooled thread that runs user code. */
final class UserThread extends Thread implements NonBlocking {
  private final Loop loop;

  UserThread(Loop loop, Runnable task, String name) {
    super(null, task, name, 0, false);
    this.loop = loop;
  }

  /** Returns whether the current thread is one of this loop's user threads. */
  static boolean isCurrentOf(Loop loop) {
    return Thread.currentThread() instanceof UserThread thread && thread.loop.equals(loop);
  }
}
