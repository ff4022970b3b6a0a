package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Rekindle beside one rival, by a cell's headline figure. A ratio above 1 is in Rekindle's favour.
 */
record Comparison(Sample own, Contender rival, Sample theirs, boolean higherIsBetter) {

  /** Compares with whichever of the rivals did best, once for each run, the lowest ratio first. */
  static List<Comparison> inEachRun(Results results, Cell cell, Predicate<Contender> rivals) {
    return results.runs().values().stream()
        .flatMap(run -> withBest(run, cell, rivals).stream())
        .sorted(Comparator.comparingDouble(Comparison::ratio))
        .toList();
  }

  /** Compares within one run. */
  static Optional<Comparison> withBest(Results results, Cell cell, Predicate<Contender> rivals) {
    return results
        .of(cell, Contender.REKINDLE)
        .flatMap(result -> result.sample(cell.headline()))
        .flatMap(own ->
            results.in(cell).stream()
                .filter(result -> rivals.test(result.contender()))
                .flatMap(result ->
                    result.sample(cell.headline()).stream()
                        .map(theirs ->
                            new Comparison(
                                own, result.contender(), theirs, cell.headline().higherIsBetter())))
                .min(Comparator.comparingDouble(Comparison::ratio)));
  }

  double ratio() {
    return higherIsBetter ? own.median() / theirs.median() : theirs.median() / own.median();
  }

  /** Returns whether Rekindle's best round was worse than the rival's worst. */
  boolean lostBeyondNoise() {
    return higherIsBetter ? own.max() < theirs.min() : own.min() > theirs.max();
  }

  String summary() {
    return lostBeyondNoise()
        ? "**" + Numbers.ratio(ratio()) + ", a loss**"
        : Numbers.ratio(ratio());
  }
}
