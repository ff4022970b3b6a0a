package dev.rekindle.test.internal;

import dev.rekindle.internal.support.Programs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A server in a child process, on a free loopback port. It reads and writes no file. */
final class ProcessServer implements ThrowawayServer {
  private static final String HOST = "127.0.0.1";
  private static final int ATTEMPTS = 5;
  private static final int START_SECONDS = 30;

  private final int port;
  private final Process process;

  private ProcessServer(Path binary) throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.ofLiteral(HOST))) {
      port = free.getLocalPort();
    }
    List<String> command =
        List.of(
            binary.toString(),
            "--bind",
            HOST,
            "--port",
            Integer.toString(port),
            "--save",
            "",
            // Redis would load a dump.rdb that lies in the working directory.
            "--dbfilename",
            UUID.randomUUID() + ".rdb");
    process = Programs.startTied(new ProcessBuilder(command).redirectErrorStream(true));
  }

  static ProcessServer start(Path binary) {
    try {
      StringBuilder log = new StringBuilder();
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        log.setLength(0);
        ProcessServer server = new ProcessServer(binary);
        if (server.awaitReady(log)) {
          return server;
        }
        // Another process may have taken the port meanwhile.
        if (!log.toString().contains("already in use")) {
          break;
        }
      }
      throw new IllegalStateException(binary + " did not start as a Redis server:\n" + log);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot run " + binary, e);
    }
  }

  /** Goes by its log, because whatever answers on the port could be another's server. */
  private boolean awaitReady(StringBuilder log) throws IOException {
    CompletableFuture<Void> watchdog =
        CompletableFuture.runAsync(
            this::close, CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS));
    try {
      BufferedReader output = process.inputReader();
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.contains("Ready to accept connections")) {
          Thread.ofPlatform().daemon().name("rekindle-redis-log").start(() -> discard(output));
          return true;
        }
        log.append(line).append('\n');
      }
      return false;
    } finally {
      watchdog.cancel(false);
    }
  }

  /** A server whose log nobody reads would stall. */
  private static void discard(BufferedReader output) {
    try {
      output.transferTo(Writer.nullWriter());
    } catch (IOException ended) {
      // So has the server.
    }
  }

  @Override
  public String host() {
    return HOST;
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
