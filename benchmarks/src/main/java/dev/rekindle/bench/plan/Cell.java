package dev.rekindle.bench.plan;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.work.Metric;
import dev.rekindle.bench.work.Workload;
import java.time.Duration;
import java.util.List;

/**
 * One piece of work, and who does it.
 *
 * @param roundTrip what is added to each round trip to a single server
 * @param headline the figure that contenders are compared by
 */
public record Cell(
    String name,
    String title,
    Section section,
    Metric headline,
    Schedule schedule,
    List<Contender> contenders,
    Workload workload,
    Setting setting,
    Duration roundTrip) {

  /** What a cell runs on. */
  public enum Setting {
    STANDALONE,
    CLUSTER,
    /** A single server, and a heap of 128 MB for Rekindle. Its peers keep theirs. */
    SMALL_HEAP,
    /** A single server, and a new JVM for every round. */
    COLD
  }

  Cell on(Setting other) {
    return new Cell(
        name, title, section, headline, schedule, contenders, workload, other, roundTrip);
  }

  Cell withRoundTrip(int millis) {
    return new Cell(
        name,
        title,
        section,
        headline,
        schedule,
        contenders,
        workload,
        setting,
        Duration.ofMillis(millis));
  }
}
