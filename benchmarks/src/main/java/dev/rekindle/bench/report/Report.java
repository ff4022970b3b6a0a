package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Bound;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.plan.Section;
import dev.rekindle.bench.plan.Target;
import dev.rekindle.bench.work.Metric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Markdown for the results of some cells, over all runs. */
public final class Report {
  private final Results results;
  private final List<Cell> cells;

  public Report(Results results, List<Cell> cells) {
    this.results = results;
    this.cells = cells.stream().filter(cell -> !results.in(cell).isEmpty()).toList();
  }

  /** Returns what a reader needs to choose, under the names that mark its places in a page. */
  public Map<String, String> parts() {
    Map<String, String> parts = new LinkedHashMap<>();
    parts.put("machine", machines());
    parts.put("targets", ratios("Headline rows", Section.TARGETS) + costs());
    parts.put("breadth", ratios("More rows", Section.BREADTH) + bounds());
    return parts;
  }

  /** Returns every figure of every run. */
  public String tables() {
    StringBuilder tables = new StringBuilder();
    results
        .runs()
        .forEach((number, run) -> {
          tables.append("## Run ").append(number).append("\n\n");
          Stream.of(Section.values())
              .map(new RunTables(run, cells)::section)
              .forEach(tables::append);
        });
    return tables.toString();
  }

  public String markdown() {
    return tables() + "## All runs\n\n" + String.join("", parts().values());
  }

  private String machines() {
    return cells.stream()
        .flatMap(cell -> results.in(cell).stream())
        .map(result -> "Measured on " + result.machine() + ".\n\n")
        .distinct()
        .collect(Collectors.joining());
  }

  private String ratios(String heading, Section section) {
    Table table = new Table(List.of("Work", "Rekindle", "Against", "Ratio", "Runs", "Target"));
    for (Cell cell : cells.stream().filter(it -> it.section() == section).toList()) {
      Target target = Target.of(cell);
      List<Comparison> runs = Comparison.inEachRun(results, cell, target.rivals());
      if (!runs.isEmpty()) {
        Comparison lowest = runs.getFirst();
        table.add(
            List.of(
                cell.title() + " (" + RunTables.code(cell) + ")",
                Numbers.format(lowest.own().median())
                    + (cell.headline() == Metric.RATE ? "/s" : " " + cell.headline().title()),
                lowest.rival().title(),
                Numbers.ratio(lowest.ratio())
                    + (runs.size() == 1 ? "" : " to " + Numbers.ratio(runs.getLast().ratio())),
                String.valueOf(runs.size()),
                Numbers.format(target.ratio())
                    + "x: "
                    + verdict(lowest.ratio() >= target.ratio())));
      }
    }
    return table.under(heading);
  }

  private String costs() {
    List<Metric> metrics =
        List.of(Metric.LOOP_CPU, Metric.CLIENT_CPU, Metric.REDIS_CPU, Metric.ALLOCATED);
    Table table =
        new Table(Stream.concat(Stream.of("Cell"), metrics.stream().map(Metric::title)).toList());
    for (Cell cell : cells) {
      if (List.of("hit", "put", "miss", "web-20").contains(cell.name())) {
        table.add(
            Stream.concat(
                    Stream.of(RunTables.code(cell)),
                    metrics.stream()
                        .map(metric -> own(cell, metric).map(Sample::summary).orElse("")))
                .toList());
      }
    }
    return table.under("What a call costs Rekindle");
  }

  /** Returns Rekindle's rounds of all runs. */
  private Optional<Sample> own(Cell cell, Metric metric) {
    return Optional.of(
            results.in(cell).stream()
                .filter(result -> result.contender() == Contender.REKINDLE)
                .flatMap(result -> result.sample(metric).stream())
                .flatMap(sample -> sample.rounds().stream())
                .toList())
        .filter(rounds -> !rounds.isEmpty())
        .map(Sample::new);
  }

  private static String verdict(boolean met) {
    return met ? "met" : "**missed**";
  }

  private String bounds() {
    Table table = new Table(List.of("Cell", "Figure", "Rekindle", "At most"));
    for (Bound bound : Bound.ALL) {
      Cell cell = Catalogue.cell(bound.cell());
      own(cell, bound.metric())
          .filter(_ -> cells.contains(cell))
          .ifPresent(sample ->
              table.add(
                  List.of(
                      RunTables.code(cell),
                      bound.metric().title(),
                      sample.summary(),
                      Numbers.format(bound.most())
                          + ": "
                          + verdict(sample.median() <= bound.most()))));
    }
    return table.under("Bounds");
  }
}
