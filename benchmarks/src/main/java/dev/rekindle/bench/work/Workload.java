package dev.rekindle.bench.work;

import java.time.Duration;
import java.util.Map;

/** A cell's work for one contender. A wrong result is an exception, never a figure. */
@FunctionalInterface
public interface Workload {

  /** Connects and writes the data. None of this is timed. */
  Round prepare(Stage stage) throws Exception;

  /** One measurement. */
  @FunctionalInterface
  interface Round {

    /** Measures for about this long, unless the work has a length of its own. */
    Map<Metric, Double> run(Duration length) throws Exception;
  }
}
