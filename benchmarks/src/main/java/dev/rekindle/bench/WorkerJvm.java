package dev.rekindle.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.bench.Request.Reply;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.work.Metric;
import dev.rekindle.testing.JavaCommand;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.json.JsonMapper;

/** The driver's end of a {@link Worker}. */
final class WorkerJvm {
  private static final Duration HUNG = Duration.ofMinutes(5);
  private static final Duration QUIET = Duration.ofMillis(30);

  private final Process process;
  private final Writer requests;
  private final BufferedReader replies;

  WorkerJvm(Contender contender, List<String> flags, boolean smoke) throws IOException {
    List<String> command = new ArrayList<>(JavaCommand.with(flags));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Worker.class.getName()));
    command.addAll(List.of(contender.name(), String.valueOf(smoke)));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    requests = process.outputWriter(UTF_8);
    replies = process.inputReader(UTF_8);
  }

  /** Returns once the JVM has answered and gone quiet, so that it disturbs nobody's turn. */
  Map<Metric, Double> ask(Request request) throws IOException, InterruptedException {
    CompletableFuture<Void> watchdog =
        CompletableFuture.runAsync(
            this::kill,
            CompletableFuture.delayedExecutor(
                HUNG.plus(request.length()).toMillis(), TimeUnit.MILLISECONDS));
    try {
      requests.write(JsonMapper.shared().writeValueAsString(request) + "\n");
      requests.flush();
      Reply reply = readReply();
      if (reply.failure() != null) {
        throw new IOException(reply.failure());
      }
      awaitQuiet();
      return reply.figures();
    } finally {
      watchdog.cancel(false);
    }
  }

  private Reply readReply() throws IOException {
    for (String line = replies.readLine(); line != null; line = replies.readLine()) {
      if (line.startsWith(Reply.MARK)) {
        return JsonMapper.shared().readValue(line.substring(Reply.MARK.length()), Reply.class);
      }
      System.err.println(line);
    }
    throw new IOException("the JVM exited or hung");
  }

  /** Compilation and concurrent collection go on after the work that caused them. */
  private void awaitQuiet() throws InterruptedException {
    for (int i = 0; i < 100; i++) {
      Duration before = cpu();
      Thread.sleep(QUIET.toMillis());
      if (cpu().minus(before).multipliedBy(2).compareTo(QUIET) < 0) {
        return;
      }
    }
  }

  Duration cpu() {
    return process.info().totalCpuDuration().orElse(Duration.ZERO);
  }

  /** Lets the JVM exit by itself, so that a profiler can write its file. */
  void stop() throws IOException, InterruptedException {
    try {
      requests.close();
      process.waitFor(20, TimeUnit.SECONDS);
    } finally {
      kill();
    }
  }

  void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }
}
