package dev.rekindle.testing;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Whatever started this JVM. Maven leaves its children running when it is terminated. */
public final class ParentProcess {
  private ParentProcess() {}

  /** Makes this JVM shut down, hooks included, as soon as it is left to another parent. */
  public static void exitWithIt() {
    // The parent's onExit takes up to five seconds, and waits until somebody has reaped it.
    Optional<ProcessHandle> parent = ProcessHandle.current().parent();
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          while (ProcessHandle.current().parent().equals(parent)) {
            LockSupport.parkNanos(Duration.ofMillis(250).toNanos());
          }
          System.exit(1);
        });
  }
}
