package dev.rekindle.bench.work;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.HdrHistogram.AtomicHistogram;

/** Delays, recorded from any thread. */
final class Latencies {
  private static final long LONGEST = Duration.ofHours(1).toNanos();

  private final AtomicHistogram nanos = new AtomicHistogram(LONGEST, 3);

  void record(long delayNanos) {
    nanos.recordValue(delayNanos);
  }

  long countFrom(Duration delay) {
    return nanos.getCountBetweenValues(delay.toNanos(), LONGEST);
  }

  /** Returns the percentiles, if there are any, in a map that the caller may add to. */
  Map<Metric, Double> figures() {
    Map<Metric, Double> figures = new EnumMap<>(Metric.class);
    if (nanos.getTotalCount() > 0) {
      figures.put(Metric.P50, nanos.getValueAtPercentile(50) / 1e6);
      figures.put(Metric.P99, nanos.getValueAtPercentile(99) / 1e6);
      figures.put(Metric.MAX, nanos.getMaxValue() / 1e6);
    }
    return figures;
  }
}
