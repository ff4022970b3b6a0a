package dev.rekindle.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.bench.Request.Reply;
import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.work.Metric;
import dev.rekindle.bench.work.Stage;
import dev.rekindle.bench.work.Workload.Round;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

/** A contender's JVM. It serves one request at a time, and exits when its input ends. */
public final class Worker {
  private static final Duration WARM_UP_SLICE = Duration.ofMillis(250);
  private static final CompilationMXBean JIT = ManagementFactory.getCompilationMXBean();

  private final Contender contender;
  private final boolean smoke;
  private @Nullable Stage stage;
  private @Nullable Round round;

  private Worker(Contender contender, boolean smoke) {
    this.contender = contender;
    this.smoke = smoke;
  }

  public static void main(String[] args) throws IOException {
    Worker worker = new Worker(Contender.valueOf(args[0]), Boolean.parseBoolean(args[1]));
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Reply reply;
      try {
        reply = new Reply(worker.serve(JsonMapper.shared().readValue(line, Request.class)), null);
      } catch (Exception | LinkageError e) {
        LoggerFactory.getLogger(Worker.class).error("{} failed", args[0], e);
        reply = new Reply(Map.of(), e.toString());
      }
      System.out.println(Reply.MARK + JsonMapper.shared().writeValueAsString(reply));
    }
    System.exit(0);
  }

  private Map<Metric, Double> serve(Request request) throws Exception {
    switch (request) {
      case Request.Prepare(String cell, Address address) -> {
        stage = new Stage(contender, address, smoke);
        round = Catalogue.cell(cell).workload().prepare(stage);
      }
      case Request.WarmUp(Duration longest) -> warmUp(requireNonNull(round), longest);
      case Request.Measure(Duration length) -> {
        return requireNonNull(round).run(length);
      }
      case Request.Close() -> {
        requireNonNull(stage).close();
        stage = null;
        round = null;
        // One cell's garbage is not to be collected in the time of the next.
        System.gc();
      }
    }
    return Map.of();
  }

  /**
   * Runs until the JIT compiler has worked under a twentieth of the time in three slices in a row.
   */
  private static void warmUp(Round round, Duration longest) throws Exception {
    long end = System.nanoTime() + longest.toNanos();
    int quietSlices = 0;
    while (quietSlices < 3 && System.nanoTime() - end < 0) {
      long compiled = JIT.getTotalCompilationTime();
      long start = System.nanoTime();
      round.run(WARM_UP_SLICE);
      long millis = Duration.ofNanos(System.nanoTime() - start).toMillis();
      quietSlices = (JIT.getTotalCompilationTime() - compiled) * 20 < millis ? quietSlices + 1 : 0;
    }
  }
}
