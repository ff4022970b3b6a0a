package dev.rekindle.testing;

import java.io.IOException;
import java.io.UncheckedIOException;

/** A child process that cannot outlive this JVM, even if the JVM is killed. Needs a POSIX shell. */
final class LocalProcess implements Running {
  private final Process process;

  LocalProcess(ProcessBuilder command) {
    process = start(command);
    // The read ends when this JVM's end of the pipe closes, however the JVM ends.
    Process watchdog = shell("trap '' INT TERM HUP; read _; kill -9 " + process.pid());
    var _ = process.onExit().thenRun(watchdog::destroyForcibly);
  }

  Process process() {
    return process;
  }

  @Override
  public boolean isAlive() {
    return process.isAlive();
  }

  @Override
  public void freeze() {
    signal("STOP");
  }

  @Override
  public void thaw() {
    signal("CONT");
  }

  @Override
  public void kill() {
    // Process.destroyForcibly would also discard output that nobody has read yet.
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  private void signal(String name) {
    if (!isAlive()
        || shell("kill -" + name + " " + process.pid()).onExit().join().exitValue() != 0) {
      throw new IllegalStateException("could not send SIG" + name + " to " + process);
    }
  }

  private static Process shell(String script) {
    return start(new ProcessBuilder("sh", "-c", script));
  }

  private static Process start(ProcessBuilder command) {
    try {
      return command.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
