package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.work.Metric;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What one contender did in one cell.
 *
 * @param run the number of the run, each of which has JVMs of its own
 * @param machine the hardware and software that it ran on
 * @param failure why there are no rounds, if there are none
 */
public record Result(
    int run,
    String cell,
    Contender contender,
    String machine,
    List<Map<Metric, Double>> rounds,
    @Nullable String failure) {

  Optional<Sample> sample(Metric metric) {
    List<Double> figures =
        rounds.stream().map(round -> round.get(metric)).filter(Objects::nonNull).toList();
    return figures.isEmpty() ? Optional.empty() : Optional.of(new Sample(figures));
  }

  String summary(Metric metric) {
    return failure != null ? "failed" : sample(metric).map(Sample::summary).orElse("");
  }
}
