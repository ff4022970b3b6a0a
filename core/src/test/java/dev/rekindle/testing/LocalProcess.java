package dev.rekindle.testing;

import dev.rekindle.internal.support.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A child process that cannot outlive this JVM, even if the JVM is killed. Needs a POSIX shell. */
final class LocalProcess implements Running {
  private final Process process;

  LocalProcess(ProcessBuilder command) {
    try {
      process = Programs.startTied(command);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
    try {
      return new ProcessBuilder("sh", "-c", script).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
