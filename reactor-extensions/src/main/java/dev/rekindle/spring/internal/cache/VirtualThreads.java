package dev.rekindle.spring.internal.cache;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Where the application's code runs if it may block and has no caller's thread to run on. */
public final class VirtualThreads {
  /** Starts a thread for each task, and so holds nothing that needs closing. */
  public static final ExecutorService EXECUTOR =
      Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("rekindle-task").factory());

  private VirtualThreads() {}
}
