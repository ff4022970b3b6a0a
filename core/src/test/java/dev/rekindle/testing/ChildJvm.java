package dev.rekindle.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Another JVM, usually on this one's class path, spoken to in lines. Its standard error is read as
 * output.
 */
public final class ChildJvm implements AutoCloseable {
  private final LocalProcess child;

  /** An empty element marks the end of the output. */
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();

  private ChildJvm(List<String> command) {
    child = new LocalProcess(new ProcessBuilder(command).redirectErrorStream(true));
    Thread.ofPlatform().daemon().name("child-jvm-output").start(this::read);
  }

  /** Starts a JVM that is tuned to start quickly, not to run fast. */
  public static ChildJvm start(Class<?> main, String... args) {
    return start(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), main, args);
  }

  /** Starts a JVM with these options, and no tuning. */
  public static ChildJvm start(List<String> jvmOptions, Class<?> main, String... args) {
    return start(jvmOptions, List.of(), main, args);
  }

  /** Starts a JVM in which the classes and resources in {@code overrides} hide the real ones. */
  public static ChildJvm start(
      List<String> jvmOptions, List<Path> overrides, Class<?> main, String... args) {
    StringBuilder classPath = new StringBuilder();
    overrides.forEach(path -> classPath.append(path).append(File.pathSeparator));
    classPath.append(System.getProperty("java.class.path"));
    List<String> command = new ArrayList<>(jvmOptions);
    command.addAll(List.of("-cp", classPath.toString(), main.getName()));
    command.addAll(List.of(args));
    return launch(command);
  }

  /** Starts a JVM with these arguments to {@code java}, which say where its classes are. */
  public static ChildJvm launch(List<String> arguments) {
    return new ChildJvm(JavaCommand.with(arguments));
  }

  /** As {@link #launch}, but without the permissions that this JVM's flags give. */
  public static ChildJvm launchBare(List<String> arguments) {
    return new ChildJvm(JavaCommand.bare(arguments));
  }

  /** As {@link #awaitLine(String, Duration)}, for up to a minute. */
  public String awaitLine(String prefix) {
    return awaitLine(prefix, Poll.PATIENCE);
  }

  /** Skips output up to the next line that starts with the prefix, and returns that whole line. */
  public String awaitLine(String prefix, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    StringBuilder skipped = new StringBuilder();
    try {
      while (true) {
        Optional<String> line = lines.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        if (line == null || line.isEmpty()) {
          if (line != null) {
            lines.add(line);
          }
          throw new IllegalStateException(
              "the child did not print \"" + prefix + "\". It printed:\n" + skipped);
        }
        if (line.get().startsWith(prefix)) {
          return line.get();
        }
        skipped.append(line.get()).append('\n');
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  /** Takes the lines that have arrived and were not taken yet. */
  public List<String> drainLines() {
    List<String> taken = new ArrayList<>();
    while (lines.peek() != null && lines.element().isPresent()) {
      taken.add(lines.remove().orElseThrow());
    }
    return taken;
  }

  /** Waits up to a minute for the output to end, and takes the lines that were not taken yet. */
  public List<String> readToEnd() {
    Poll.until("the child's output ends", () -> lines.contains(Optional.empty()));
    return drainLines();
  }

  /** Writes a line to the child's standard input. */
  public void send(String line) {
    try {
      BufferedWriter input = child.process().outputWriter(UTF_8);
      input.write(line + "\n");
      input.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits up to a minute for the child to end by itself, and returns its exit code. */
  public int awaitExit() {
    Poll.until("the child exits", () -> !child.isAlive());
    return child.process().exitValue();
  }

  public boolean isAlive() {
    return child.isAlive();
  }

  /** Sends SIGSTOP. */
  public void freeze() {
    child.freeze();
  }

  public void thaw() {
    child.thaw();
  }

  /** Sends SIGKILL and waits until the process is gone. */
  public void kill() {
    child.kill();
  }

  @Override
  public void close() {
    kill();
  }

  private void read() {
    try (BufferedReader output = child.process().inputReader(UTF_8)) {
      output.lines().forEach(line -> lines.add(Optional.of(line)));
    } catch (IOException | UncheckedIOException killed) {
      // The end of the output, like any other.
    } finally {
      lines.add(Optional.empty());
    }
  }
}
