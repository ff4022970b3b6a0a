package dev.rekindle.testing;

/** Whatever started this JVM. Maven leaves its children running when it is terminated. */
public final class ParentProcess {
  private ParentProcess() {}

  /** Makes this JVM shut down, hooks included, within five seconds of its parent's end. */
  public static void exitWithIt() {
    // Exiting never returns, and the hooks may need the common pool, so it gets a thread of its
    // own.
    Thread exit = new Thread(() -> System.exit(1));
    ProcessHandle.current()
        .parent()
        .ifPresent(parent -> {
          var _ = parent.onExit().thenRun(exit::start);
        });
  }
}
