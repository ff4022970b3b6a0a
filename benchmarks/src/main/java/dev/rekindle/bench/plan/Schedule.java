package dev.rekindle.bench.plan;

/**
 * How a cell's rounds are run.
 *
 * @param steady whether each contender is prepared once and warmed, rather than prepared on an
 *     empty server for every round
 * @param rehearsals the rounds that only warm the JVMs
 * @param millis the length of a round, where the work has none of its own
 */
public record Schedule(boolean steady, int rehearsals, int rounds, int millis) {

  static Schedule steady(int rounds, int millis) {
    return new Schedule(true, 0, rounds, millis);
  }

  static Schedule fresh(int rounds) {
    return new Schedule(false, 0, rounds, 1_000);
  }

  Schedule after(int warmingRounds) {
    return new Schedule(steady, warmingRounds, rounds, millis);
  }
}
