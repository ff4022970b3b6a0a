package dev.rekindle.bench;

import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.work.Metric;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the driver asks of a contender's JVM, as one line of JSON. */
record Request(Step step, String cell, Address address, long millis) {

  enum Step {
    PREPARE,
    WARM_UP,
    ROUND,
    CLOSE
  }

  /**
   * The answer: a line that starts with {@link #MARK}, as profilers write to standard output too.
   */
  record Reply(Map<Metric, Double> figures, @Nullable String failure) {
    static final String MARK = "reply ";
  }
}
