package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.plan.Section;
import dev.rekindle.bench.work.Metric;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every figure of one run, as Markdown. */
final class RunTables {
  private final Results results;
  private final List<Cell> cells;

  RunTables(Results results, List<Cell> cells) {
    this.results = results;
    this.cells = cells.stream().filter(cell -> !results.in(cell).isEmpty()).toList();
  }

  /** Rates share two tables. Any other cell has figures of its own, and a table for them. */
  String section(Section section) {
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
              contenders.stream()
                  .map(who -> results.of(cell, who).map(RunTables::cost).orElse(""))));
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
            .filter(_ -> cell.section() != Section.SCENARIOS)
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
    return some.stream()
        .flatMap(cell -> results.in(cell).stream())
        .map(Result::contender)
        .distinct()
        .sorted()
        .toList();
  }

  static String code(Cell cell) {
    return "`" + cell.name() + "`";
  }

  private static List<String> row(String first, Stream<String> rest) {
    return Stream.concat(Stream.of(first), rest).toList();
  }
}
