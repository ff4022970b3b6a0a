package dev.rekindle.bench.report;

import java.util.Collections;
import java.util.List;
import org.apache.commons.math3.stat.StatUtils;

/** One figure from each round. */
record Sample(List<Double> rounds) {

  double median() {
    return StatUtils.percentile(rounds.stream().mapToDouble(Double::doubleValue).toArray(), 50);
  }

  double min() {
    return Collections.min(rounds);
  }

  double max() {
    return Collections.max(rounds);
  }

  /** Returns the median and, given several rounds, half their range as a share of it. */
  String summary() {
    String median = Numbers.format(median());
    return rounds.size() == 1 || median() == 0
        ? median
        : median + " ±" + Math.round(50 * (max() - min()) / median()) + "%";
  }
}
