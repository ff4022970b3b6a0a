package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import tools.jackson.databind.json.JsonMapper;

/** The latest result of each contender in each cell of each run, kept between commands. */
public final class Results {
  private final List<Result> all = new ArrayList<>();

  /** Reads a file, or starts empty if there is none. */
  public static Results load(Path file) {
    Results results = new Results();
    if (Files.exists(file)) {
      results.all.addAll(List.of(JsonMapper.shared().readValue(file, Result[].class)));
    }
    return results;
  }

  public void save(Path file) {
    JsonMapper.shared().writerWithDefaultPrettyPrinter().writeValue(file, all);
  }

  /** Replaces what the same contender did in the same cell and run. */
  public void put(Result result) {
    all.removeIf(old ->
        old.run() == result.run()
            && old.cell().equals(result.cell())
            && old.contender() == result.contender());
    all.add(result);
  }

  /** Returns each run's results, in the order of their numbers. */
  SortedMap<Integer, Results> runs() {
    SortedMap<Integer, Results> runs = new TreeMap<>();
    all.forEach(result -> runs.computeIfAbsent(result.run(), _ -> new Results()).all.add(result));
    return runs;
  }

  List<Result> in(Cell cell) {
    return all.stream()
        .filter(result ->
            result.cell().equals(cell.name()) && cell.contenders().contains(result.contender()))
        .sorted(Comparator.comparing(Result::contender))
        .toList();
  }

  public boolean has(Cell cell) {
    return !in(cell).isEmpty();
  }

  Optional<Result> of(Cell cell, Contender contender) {
    return in(cell).stream().filter(result -> result.contender() == contender).findFirst();
  }

  /** Names what a complete set of results for these cells would have, and these lack. */
  public List<String> missing(List<Cell> cells) {
    return cells.stream()
        .flatMap(cell ->
            cell.contenders().stream()
                .filter(contender ->
                    of(cell, contender).filter(result -> result.failure() == null).isEmpty())
                .map(contender -> cell.name() + "/" + contender.id()))
        .toList();
  }
}
