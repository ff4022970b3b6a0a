package dev.rekindle.bench.plan;

import dev.rekindle.bench.peers.Contender;
import java.util.function.Predicate;

/**
 * The ratio that Rekindle must reach in a cell's lowest run, against the fastest of some rivals.
 */
public record Target(double ratio, Predicate<Contender> rivals) {
  private static final double NO_LOSS = 0.95;

  public static Target of(Cell cell) {
    if (cell.name().equals("web-1")) {
      return new Target(0.85, Contender.NONE::equals);
    }
    double ratio =
        switch (cell.name()) {
          case "clear", "tag-invalidate" -> 10;
          case "hit", "hit-flatmap" -> 4;
          case "put", "mix", "web-20" -> 3;
          case "hit-cold", "blocking", "blocking-virtual", "miss", "miss-mixed" -> 2.5;
          case "near", "backlog", "backlog-batches", "backlog-handler" -> 2;
          case "near-flatmap",
              "getall-10",
              "getall-1k",
              "getall-100k",
              "enrich",
              "hit-list",
              "cluster-put",
              "cluster-miss" ->
              1.5;
          default -> NO_LOSS;
        };
    return new Target(ratio, Contender::isLibrary);
  }
}
