package dev.rekindle.bench;

import dev.rekindle.bench.codec.CodecRatios;
import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.plan.Section;
import dev.rekindle.bench.report.Chart;
import dev.rekindle.bench.report.Page;
import dev.rekindle.bench.report.Report;
import dev.rekindle.bench.report.Result;
import dev.rekindle.bench.report.Results;
import dev.rekindle.testing.ParentProcess;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine;

/** The benchmark command. It exits with 1 if a contender failed, and with 2 on bad arguments. */
public final class Bench {
  static final String LOGGING_PROPERTY = "logback.configurationFile";
  static final String LOGGING = "dev/rekindle/bench/logging.xml";

  private static final Path PAGE = Path.of("docs", "benchmarks.md");
  private static final Path TABLES = Path.of("docs", "benchmark-tables.md");
  private static final Path CHART = Path.of("docs", "benchmarks.svg");

  private final Options options;
  private final Path saved;
  private final Results results;
  private final List<String> failures = new ArrayList<>();

  private Bench(Options options) {
    this.options = options;
    saved = options.out.resolve("results.json");
    results = options.smoke ? new Results() : Results.load(saved);
  }

  public static void main(String[] args) throws IOException, InterruptedException, RunnerException {
    ParentProcess.exitWithIt();
    System.setProperty(LOGGING_PROPERTY, LOGGING);
    try {
      Options options = CommandLine.populateCommand(new Options(), args);
      options.check();
      if (options.help) {
        CommandLine.usage(options, System.out);
        return;
      }
      if (options.codecs) {
        CodecRatios.measure();
        return;
      }
      System.exit(new Bench(options).run() ? 0 : 1);
    } catch (CommandLine.ParameterException | IllegalArgumentException e) {
      System.err.println(e.getMessage());
      System.exit(2);
    }
  }

  private boolean run() throws IOException, InterruptedException {
    List<Cell> cells =
        Catalogue.select(options.selectors).stream()
            .filter(cell -> !options.contendersOf(cell).isEmpty())
            .toList();
    if (cells.isEmpty()) {
      throw new IllegalArgumentException("none of these contenders is in these cells: see --list");
    }
    if (options.publish && !Files.exists(PAGE)) {
      throw new IllegalArgumentException(
          "--publish needs " + PAGE + ": run it from the project's root");
    }
    Files.createDirectories(options.out);
    Files.writeString(options.out.resolve("classpath"), System.getProperty("java.class.path"));
    if (options.list) {
      cells.forEach(Bench::describe);
      return true;
    }
    if (!options.reportOnly) {
      for (int run : options.runs) {
        measure(run, cells);
      }
    }
    System.out.print("\n" + new Report(results, cells).markdown());
    failures.forEach(System.err::println);
    if (options.smoke) {
      System.out.println("This was a smoke run: its figures are not results.");
    } else {
      write();
    }
    return failures.isEmpty();
  }

  private static void describe(Cell cell) {
    List<String> contenders = cell.contenders().stream().map(Contender::id).toList();
    System.out.printf(
        "%-16s %-10s %s %s%n", cell.name(), cell.section().id(), cell.title(), contenders);
  }

  private void measure(int run, List<Cell> cells) throws IOException, InterruptedException {
    Workers workers = new Workers(options);
    long start = System.nanoTime();
    for (int i = 0; i < cells.size(); i++) {
      Cell cell = cells.get(i);
      Duration spent = Duration.ofNanos(System.nanoTime() - start);
      System.out.printf(
          Locale.ROOT,
          "[%d/%d at %d:%02d] %s: %s%n",
          i + 1,
          cells.size(),
          spent.toMinutes(),
          spent.toSecondsPart(),
          cell.name(),
          cell.title());
      // A server of its own, so that no cell inherits another's memory layout or settings.
      try (RedisDeployment redis =
              cell.setting() == Cell.Setting.CLUSTER
                  ? RedisCluster.startWithoutReplicas()
                  : RedisServer.start();
          SlowLink link = new SlowLink(redis.primaries().getFirst(), cell.roundTrip())) {
        Address address =
            new Address(
                cell.roundTrip().isZero()
                    ? redis.primaries().stream()
                        .map(server -> server.host() + ":" + server.port())
                        .toList()
                    : List.of(link.address()));
        new CellRun(cell, options, workers, redis, address).run(run).forEach(this::keep);
      }
      workers.keepOnlyFor(cells.subList(i + 1, cells.size()));
    }
  }

  private void keep(Result result) {
    results.put(result);
    if (result.failure() != null) {
      failures.add(
          result.contender().id() + " failed in " + result.cell() + ": " + result.failure());
    }
    if (!options.smoke) {
      results.save(saved);
    }
  }

  private void write() throws IOException {
    Report report = new Report(results, Catalogue.CELLS);
    Files.writeString(options.out.resolve("report.md"), report.markdown());
    Files.writeString(options.out.resolve("chart.svg"), Chart.svg(results));
    System.out.println("All saved results, their report and the chart are in " + options.out);
    if (options.publish) {
      List<String> missing =
          results.missing(
              Catalogue.CELLS.stream()
                  .filter(cell -> cell.section() == Section.TARGETS || results.has(cell))
                  .toList());
      if (!missing.isEmpty()) {
        // A ratio to the best library means nothing while a library is missing.
        throw new IllegalArgumentException("not published, as these have no result: " + missing);
      }
      Files.writeString(PAGE, Page.fill(Files.readString(PAGE), report.parts()));
      Files.writeString(
          TABLES, Page.fill(Files.readString(TABLES), Map.of("runs", report.tables())));
      Files.writeString(CHART, Chart.svg(results));
      System.out.println("Updated " + PAGE + ", " + TABLES + " and " + CHART);
    }
  }
}
