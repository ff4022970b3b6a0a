package dev.rekindle.bench.plan;

import dev.rekindle.bench.work.Metric;
import java.util.List;

/** The most that the median of one of Rekindle's figures may be. */
public record Bound(String cell, Metric metric, double most) {

  public static final List<Bound> ALL =
      List.of(
          new Bound("stampede", Metric.LOADS, 1),
          new Bound("stampede", Metric.COMMANDS, 60),
          new Bound("stampede", Metric.LAST_CALLER, 5),
          new Bound("hot-key", Metric.WAITERS, 0),
          new Bound("hot-key", Metric.EXTRA_LOADS, 0),
          new Bound("lateness", Metric.UNDELIVERED, 0),
          new Bound("lateness", Metric.EARLY, 0),
          new Bound("lateness", Metric.P99, 50),
          new Bound("lateness-2m", Metric.UNDELIVERED, 0),
          new Bound("lateness-2m", Metric.EARLY, 0),
          new Bound("lateness-2m", Metric.P99, 50),
          new Bound("bytes", Metric.EXTRA_BYTES, 40));
}
