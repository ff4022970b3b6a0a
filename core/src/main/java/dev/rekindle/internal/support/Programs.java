package dev.rekindle.internal.support;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and starts the servers that tests and development use. */
public final class Programs {
  private Programs() {}

  /** Returns the first of Redis and Valkey that is on the PATH. */
  public static Optional<Path> serverOnPath() {
    return Stream.of("redis-server", "valkey-server", "redis-server.exe")
        .flatMap(name ->
            Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .filter(directory -> !directory.isBlank())
                .map(directory -> new File(directory, name).getAbsoluteFile()))
        .filter(file -> file.isFile() && file.canExecute())
        .map(File::toPath)
        .findFirst();
  }

  /** Starts a process. Given a POSIX shell it ends with this JVM, even if that is killed. */
  public static Process startTied(ProcessBuilder command) throws IOException {
    Process process = command.start();
    if (Files.isExecutable(Path.of("/bin/sh"))) {
      // The read ends when this JVM's end of the pipe closes, however the JVM ends.
      Process watchdog =
          new ProcessBuilder(
                  "/bin/sh", "-c", "trap '' INT TERM HUP; read _; kill -9 " + process.pid())
              .start();
      var _ = process.onExit().thenRun(watchdog::destroyForcibly);
    }
    return process;
  }
}
