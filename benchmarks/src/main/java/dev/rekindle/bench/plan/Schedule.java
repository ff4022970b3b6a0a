package dev.rekindle.bench.plan;

/**
 * How a cell's rounds are run.
 *
 * @param steady whether each contender is prepared once and warmed, rather than prepared on an
 *     empty server for every round
 * @param rehearsals the rounds, each on an empty server, that only warm the JVMs
 * @param millis the length of a round, where the work has none of its own
 */
public record Schedule(boolean steady, int rehearsals, int rounds, int millis) {

  static Schedule steady(int rounds, int millis) {
    return new Schedule(true, 0, rounds, millis);
  }

  static Schedule fresh(int rounds) {
    return rehearsed(0, rounds);
  }

  static Schedule rehearsed(int rehearsals, int rounds) {
    return new Schedule(false, rehearsals, rounds, 1_000);
  }
}
