package dev.rekindle.bench;

import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.report.Numbers;
import dev.rekindle.bench.report.Result;
import dev.rekindle.bench.work.Metric;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Takes a cell's contenders through its rounds, one at a time. One that fails drops out. */
final class CellRun {
  private final Cell cell;
  private final Options options;
  private final Workers workers;
  private final RedisDeployment redis;
  private final Address address;
  private final Map<Contender, List<Map<Metric, Double>>> rounds = new EnumMap<>(Contender.class);
  private final Map<Contender, String> failures = new EnumMap<>(Contender.class);
  private Duration measured = Duration.ZERO;
  private Duration idleCpu = Duration.ZERO;

  CellRun(Cell cell, Options options, Workers workers, RedisDeployment redis, Address address) {
    this.address = address;
    this.cell = cell;
    this.options = options;
    this.workers = workers;
    this.redis = redis;
  }

  @FunctionalInterface
  private interface Turn {
    void take(Contender contender) throws IOException, InterruptedException;
  }

  List<Result> run(int run) throws IOException, InterruptedException {
    List<Contender> contenders = options.contendersOf(cell);
    boolean steady = cell.schedule().steady();
    if (steady) {
      reset();
      inTurn("warm-up", contenders, this::warmUp);
    }
    Turn measurement = steady ? this::measure : this::measureAfresh;
    for (int i = 0; i < cell.schedule().rehearsals() && !options.smoke; i++) {
      inTurn("warm-up", contenders, measurement);
      rounds.clear();
    }
    for (int round = 0; round < options.roundsOf(cell); round++) {
      inTurn("round " + (round + 1), order(contenders, round), measurement);
    }
    if (steady) {
      inTurn("", contenders, contender -> ask(contender, new Request.Close()));
    }
    System.out.printf(
        Locale.ROOT,
        "  waiting JVMs took %.1f%% of a core%n",
        100.0 * idleCpu.toNanos() / Math.max(1, measured.toNanos()));
    String machine = Machine.describe(redis.primaries().getFirst());
    return contenders.stream()
        .map(who ->
            new Result(
                run,
                cell.name(),
                who,
                machine,
                rounds.getOrDefault(who, List.of()),
                failures.get(who)))
        .toList();
  }

  /** Goes there and back, then starts one further on, so that drift favours nobody. */
  static <T> List<T> order(List<T> contenders, int round) {
    List<T> order = new ArrayList<>(contenders);
    Collections.rotate(order, -(round / 2));
    return round % 2 == 1 ? order.reversed() : order;
  }

  private void inTurn(String label, List<Contender> contenders, Turn turn)
      throws InterruptedException {
    System.out.print(label.isEmpty() ? "" : "  " + label + ":");
    for (Contender contender : contenders) {
      try {
        if (!failures.containsKey(contender)) {
          turn.take(contender);
        }
      } catch (IOException e) {
        failures.put(contender, String.valueOf(e.getMessage()));
        rounds.remove(contender);
        workers.discard(cell, contender);
        progress(contender, "FAILED");
      }
    }
    System.out.print(label.isEmpty() ? "" : System.lineSeparator());
  }

  private void warmUp(Contender contender) throws IOException, InterruptedException {
    long start = System.nanoTime();
    prepare(contender);
    ask(
        contender,
        new Request.WarmUp(Duration.ofSeconds(options.smoke ? 0 : options.warmUpSeconds)));
    progress(contender, String.format(Locale.ROOT, "%.1fs", (System.nanoTime() - start) / 1e9));
  }

  private void measureAfresh(Contender contender) throws IOException, InterruptedException {
    reset();
    prepare(contender);
    measure(contender);
    ask(contender, new Request.Close());
    if (cell.setting() == Cell.Setting.COLD) {
      workers.discard(cell, contender);
    }
  }

  private void measure(Contender contender) throws IOException, InterruptedException {
    WorkerJvm jvm = workers.get(cell, contender);
    Duration cpu = workers.cpuOfAllBut(jvm);
    long start = System.nanoTime();
    Map<Metric, Double> figures =
        ask(contender, new Request.Measure(Duration.ofMillis(options.millisOf(cell))));
    measured = measured.plusNanos(System.nanoTime() - start);
    idleCpu = idleCpu.plus(workers.cpuOfAllBut(jvm).minus(cpu));
    rounds.computeIfAbsent(contender, _ -> new ArrayList<>()).add(figures);
    Double headline = figures.get(cell.headline());
    progress(contender, headline == null ? "none" : Numbers.format(headline));
  }

  private void prepare(Contender contender) throws IOException, InterruptedException {
    ask(contender, new Request.Prepare(cell.name(), address));
  }

  private Map<Metric, Double> ask(Contender contender, Request request)
      throws IOException, InterruptedException {
    return workers.get(cell, contender).ask(request);
  }

  /** Undoes what a workload may have stored or configured. */
  private void reset() {
    for (RedisServer server : redis.primaries()) {
      server.commands().flushall();
      server.commands().configSet("notify-keyspace-events", "");
      // By default Redis drops a subscriber that falls behind, and a peer's events with it.
      server.commands().configSet("client-output-buffer-limit", "pubsub 0 0 0");
    }
  }

  private static void progress(Contender contender, String text) {
    System.out.print("  " + contender.id() + " " + text);
    System.out.flush();
  }
}
