package dev.rekindle.testing;

/** Tells tests where their code runs. */
public final class CurrentThread {
  private CurrentThread() {}

  /** Returns the thread's name. While the loop has lent its thread, that is a user thread. */
  public static String name() {
    boolean lent =
        StackWalker.getInstance()
            .walk(frames ->
                frames.anyMatch(frame ->
                    frame.getMethodName().equals("serveLoan")
                        && frame.getClassName().endsWith("LendingEventLoop")));
    return lent ? "rekindle-user-lent" : Thread.currentThread().getName();
  }
}
