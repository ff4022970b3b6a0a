package dev.rekindle.faults;

import dev.rekindle.faults.Stage.Fault;
import dev.rekindle.faults.Stage.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.Predicate;
import org.awaitility.Awaitility;

/**
 * One deployment, three workers, a series of faults and the verdict on what happened. The seed
 * fixes the faults and each worker's calls, but not how the processes interleave.
 *
 * @param chosen picks the faults by their names
 * @param overrides directories that take precedence on the workers' class path
 * @param subjects the caches that the workers call
 */
record Round(
    Topology topology,
    long seed,
    int faults,
    Predicate<String> chosen,
    List<Path> overrides,
    List<Subject> subjects) {
  /** The workers do at least this much before the first fault, and again after the last. */
  private static final int CALM_RECORDS = 30_000;

  Round(Topology topology, long seed, int faults) {
    this(topology, seed, faults, _ -> true, List.of(), List.of(Subject.values()));
  }

  Verdict run(Path directory) throws IOException {
    Path file = directory.resolve("history-" + seed);
    History history = new History(file);
    Instant origin = origin(history);
    Random random = new Random(seed);
    Verdict verdict = new Verdict();
    try (Stage stage = new Stage(topology, history, random);
        Crew crew = new Crew(history, file, stage.uris(), overrides, subjects, seed, origin)) {
      crew.start();
      awaitWork(history);
      Queue<Fault> deck = new ArrayDeque<>();
      for (int i = 0; i < faults; i++) {
        if (deck.isEmpty()) {
          stage.deck().stream().filter(fault -> chosen.test(fault.name())).forEach(deck::add);
        }
        Fault fault = deck.remove();
        long start = history.now();
        fault.action().accept(crew);
        verdict.injected(fault.name(), start, history.now());
        stage.hold();
      }
      awaitWork(history);
      crew.finish();
      stage.checkForeignKeys(verdict);
      crew.complaints().forEach(complaint -> verdict.violation(Promise.ANSWERS, complaint));
    }
    // Redis counts whole milliseconds of a wall clock, which may also have been set meanwhile.
    long clockError = Duration.between(origin, origin(history)).abs().plusMillis(3).toNanos();
    Timeline timeline = new Timeline(history.read(), clockError);
    Checker.check(timeline, verdict);
    if (verdict.broken().isEmpty()) {
      Files.delete(file);
    }
    return verdict;
  }

  /**
   * Returns the wall clock's reading at the history's zero, from a sample that was not preempted.
   */
  private static Instant origin(History history) {
    while (true) {
      long before = history.now();
      Instant now = Instant.now();
      if (history.now() - before < 100_000) {
        return now.minusNanos(before);
      }
    }
  }

  private static void awaitWork(History history) {
    int target = history.size() + CALM_RECORDS;
    Awaitility.await("the workers make progress")
        .atMost(Duration.ofMinutes(2))
        .until(() -> history.size() >= target || history.isNearlyFull());
  }
}
