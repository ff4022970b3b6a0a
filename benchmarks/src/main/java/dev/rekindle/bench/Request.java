package dev.rekindle.bench;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.work.Metric;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the driver asks of a contender's JVM, as one line of JSON. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
sealed interface Request {
  record Prepare(String cell, Address address) implements Request {}

  record WarmUp(Duration length) implements Request {}

  record Measure(Duration length) implements Request {}

  record Close() implements Request {}

  /** How long the work is meant to go on. */
  default Duration length() {
    return Duration.ZERO;
  }

  /**
   * The answer: a line that starts with {@link #MARK}, as profilers write to standard output too.
   */
  record Reply(Map<Metric, Double> figures, @Nullable String failure) {
    static final String MARK = "reply ";
  }
}
