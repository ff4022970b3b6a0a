package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Bound;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.plan.Section;
import dev.rekindle.bench.plan.Target;
import dev.rekindle.bench.plan.Target.Goal;
import dev.rekindle.bench.work.Metric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Markdown for the results of some cells. */
public final class Report {
  private final Results results;
  private final List<Cell> cells;

  public Report(Results results, List<Cell> cells) {
    this.results = results;
    this.cells = cells.stream().filter(cell -> !results.in(cell).isEmpty()).toList();
  }

  /** Returns the parts in reading order, under the names that mark their places in a page. */
  public Map<String, String> parts() {
    Map<String, String> parts = new LinkedHashMap<>();
    parts.put("machine", machines());
    parts.put("summary", targets() + bounds());
    for (Section section : Section.values()) {
      parts.put(section.id(), section(section));
    }
    return parts;
  }

  public String markdown() {
    return String.join("", parts().values());
  }

  private String machines() {
    return resultsIn(cells)
        .map(result -> "Measured on " + result.machine() + ".\n\n")
        .distinct()
        .collect(Collectors.joining());
  }

  private Stream<Result> resultsIn(List<Cell> some) {
    return some.stream().flatMap(cell -> results.in(cell).stream());
  }

  private Optional<Comparison> compare(Cell cell, Goal goal) {
    return Comparison.withBest(results, cell, goal.rivals());
  }

  private String targets() {
    Table table =
        new Table(
            List.of(
                "Work", "Rekindle, per second", "Against", "Per second", "Ratio", "Must", "Aim"));
    for (Target target : Target.ALL) {
      Cell cell = Catalogue.cell(target.cell());
      compare(cell, target.must())
          .filter(_ -> cells.contains(cell))
          .ifPresent(must ->
              table.add(
                  List.of(
                      cell.title(),
                      must.own().summary(),
                      must.rival().title(),
                      must.theirs().summary(),
                      Numbers.ratio(must.ratio()),
                      Numbers.format(target.must().ratio())
                          + "x: "
                          + verdict(must.ratio() >= target.must().ratio()),
                      aim(cell, target))));
    }
    return table.under("Targets");
  }

  private String aim(Cell cell, Target target) {
    Goal aim = target.aim();
    boolean sameRivals = aim.rivals() == target.must().rivals();
    String outcome =
        compare(cell, aim)
            .map(reached ->
                (reached.ratio() >= aim.ratio() ? "met" : "not met")
                    + (sameRivals ? "" : " (" + Numbers.ratio(reached.ratio()) + ")"))
            .orElse("not run");
    return Numbers.format(aim.ratio())
        + "x"
        + (sameRivals ? "" : " " + aim.rivals().title())
        + ": "
        + outcome;
  }

  private static String verdict(boolean met) {
    return met ? "met" : "**missed**";
  }

  private String bounds() {
    Table table = new Table(List.of("Cell", "Figure", "Rekindle", "At most"));
    for (Bound bound : Bound.ALL) {
      Cell cell = Catalogue.cell(bound.cell());
      results
          .of(cell, Contender.REKINDLE)
          .filter(_ -> cells.contains(cell))
          .flatMap(result -> result.sample(bound.metric()))
          .ifPresent(sample ->
              table.add(
                  List.of(
                      code(cell),
                      bound.metric().title(),
                      sample.summary(),
                      Numbers.format(bound.most())
                          + ": "
                          + verdict(sample.median() <= bound.most()))));
    }
    return table.under("Bounds");
  }

  /** Rates share two tables. Any other cell has figures of its own, and a table for them. */
  private String section(Section section) {
    Map<Boolean, List<Cell>> byKind =
        cells.stream()
            .filter(cell -> cell.section() == section)
            .collect(Collectors.partitioningBy(cell -> cell.headline() == Metric.RATE));
    List<Cell> rates = byKind.getOrDefault(true, List.of());
    return rates(rates)
        + costs(rates)
        + byKind.getOrDefault(false, List.of()).stream()
            .map(this::details)
            .collect(Collectors.joining());
  }

  private String rates(List<Cell> some) {
    List<Contender> contenders = contendersIn(some);
    Table table =
        new Table(
            row(
                "Work",
                Stream.concat(
                    Stream.of("Ratio to best library"),
                    contenders.stream().map(Contender::title))));
    for (Cell cell : some) {
      String ratio =
          Comparison.withBest(results, cell, Contender::isLibrary)
              .map(Comparison::summary)
              .orElse("");
      table.add(
          row(
              cell.title() + " (" + code(cell) + ")",
              Stream.concat(
                  Stream.of(ratio),
                  contenders.stream()
                      .map(who ->
                          results
                              .of(cell, who)
                              .map(result -> result.summary(Metric.RATE))
                              .orElse("")))));
    }
    return table.under("Operations per second");
  }

  private String costs(List<Cell> some) {
    List<Contender> contenders =
        contendersIn(some).stream().filter(who -> who != Contender.MGET).toList();
    Table table = new Table(row("Cell", contenders.stream().map(Contender::title)));
    for (Cell cell : some) {
      table.add(
          row(
              code(cell),
              contenders.stream().map(who -> results.of(cell, who).map(Report::cost).orElse(""))));
    }
    return table.under("Cost of an operation: bytes allocated / JVM CPU µs / Redis CPU µs");
  }

  private static String cost(Result result) {
    return Stream.of(Metric.ALLOCATED, Metric.CLIENT_CPU, Metric.REDIS_CPU)
        .flatMap(metric -> result.sample(metric).stream())
        .map(sample -> Numbers.format(sample.median()))
        .collect(Collectors.joining(" / "));
  }

  private String details(Cell cell) {
    List<Result> rows = results.in(cell);
    List<Metric> metrics =
        Stream.of(Metric.values())
            .filter(metric -> rows.stream().anyMatch(result -> result.sample(metric).isPresent()))
            .toList();
    Table table = new Table(row("", metrics.stream().map(Metric::title)));
    rows.forEach(result ->
        table.add(row(result.contender().title(), metrics.stream().map(result::summary))));
    String ratio =
        Comparison.withBest(results, cell, Contender::isLibrary)
            .filter(_ -> cell.section() == Section.BREADTH)
            .map(best ->
                "The best library's "
                    + cell.headline().title()
                    + " over Rekindle's: "
                    + best.summary()
                    + ".\n\n")
            .orElse("");
    return table.under(cell.title() + " (" + code(cell) + ")") + ratio;
  }

  private List<Contender> contendersIn(List<Cell> some) {
    return resultsIn(some).map(Result::contender).distinct().sorted().toList();
  }

  private static String code(Cell cell) {
    return "`" + cell.name() + "`";
  }

  private static List<String> row(String first, Stream<String> rest) {
    return Stream.concat(Stream.of(first), rest).toList();
  }
}
