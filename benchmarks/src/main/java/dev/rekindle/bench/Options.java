package dev.rekindle.bench;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The command line. */
@Command(name = "bench", description = "Measures Rekindle beside its peers.", sortOptions = false)
final class Options {
  @Parameters(
      paramLabel = "CELL",
      description = "A cell, a section, or a prefix ending in *. Default: all.")
  List<String> selectors = new ArrayList<>();

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "CONTENDER",
      converter = ContenderId.class,
      description = "Run only these contenders.")
  List<Contender> only = new ArrayList<>();

  @Option(
      names = "--rounds",
      description = "Rounds for each contender, instead of the cell's own number.")
  @Nullable Integer rounds;

  @Option(
      names = "--runs",
      split = ",",
      paramLabel = "NUMBER",
      defaultValue = "1",
      description = "Do these runs, each with new JVMs. Default: 1.")
  List<Integer> runs = new ArrayList<>();

  @Option(names = "--millis", description = "The length of a round, instead of the cell's own.")
  @Nullable Integer millis;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      description = "The longest warm-up for a cell. Default: 12.")
  int warmUpSeconds = 12;

  @Option(
      names = "--jvm",
      paramLabel = "CONTENDER=FLAG",
      converter = FlagText.class,
      description = "Add one JVM flag for a contender, or for all. Repeatable.")
  List<Flag> flags = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where results are kept. Default: benchmarks/target/bench.")
  Path out = Path.of("benchmarks", "target", "bench");

  @Option(
      names = "--smoke",
      description = "Only check that the cells work, on less data. Saves nothing.")
  boolean smoke;

  @Option(names = "--report", description = "Measure nothing, and report the saved results.")
  boolean reportOnly;

  @Option(names = "--publish", description = "Also update the pages and the chart in docs.")
  boolean publish;

  @Option(names = "--codecs", description = "Measure the codecs alone, instead of any cell.")
  boolean codecs;

  @Option(names = "--list", description = "List the cells and their contenders.")
  boolean list;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  /** A JVM flag for one contender, or for all if that is null. */
  record Flag(@Nullable Contender contender, String text) {}

  void check() {
    if ((rounds != null && rounds < 1) || (millis != null && millis < 1) || warmUpSeconds < 0) {
      throw new IllegalArgumentException(
          "--rounds and --millis must be positive, and --warm-up not negative");
    }
    if (smoke && (publish || reportOnly)) {
      throw new IllegalArgumentException("--smoke has no results for --publish or --report");
    }
  }

  List<Contender> contendersOf(Cell cell) {
    return cell.contenders().stream().filter(who -> only.isEmpty() || only.contains(who)).toList();
  }

  int roundsOf(Cell cell) {
    return rounds != null ? rounds : smoke ? 1 : cell.schedule().rounds();
  }

  int millisOf(Cell cell) {
    return millis != null ? millis : smoke ? 100 : cell.schedule().millis();
  }

  List<String> flagsFor(Contender contender) {
    return flags.stream()
        .filter(flag -> flag.contender() == null || flag.contender() == contender)
        .map(Flag::text)
        .toList();
  }

  static final class ContenderId implements ITypeConverter<Contender> {
    @Override
    public Contender convert(String id) {
      return Stream.of(Contender.values())
          .filter(contender -> contender.id().equals(id))
          .findFirst()
          .orElseThrow(() ->
              new TypeConversionException("no contender is called \"" + id + "\": see --list"));
    }
  }

  static final class FlagText implements ITypeConverter<Flag> {
    @Override
    public Flag convert(String text) {
      String[] parts = text.split("=", 2);
      if (parts.length < 2) {
        throw new TypeConversionException("expected CONTENDER=FLAG, but got \"" + text + "\"");
      }
      return new Flag(
          parts[0].equals("all") ? null : new ContenderId().convert(parts[0]), parts[1]);
    }
  }
}
