package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Stage.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs rounds until 10 million operations and 200 faults have passed: {@code mvn -pl core test
 * -Dtest=LongRun}. Its name keeps it out of the ordinary test run.
 */
class LongRun {
  private static final int FAULTS_PER_ROUND = 18;
  private static final List<Topology> TOPOLOGIES = List.of(Topology.values());

  @Test
  void thePromisesHoldThroughALongRun(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
      throws IOException {
    long operations = Long.getLong("rekindle.faults.operations", 10_000_000);
    long faults = Long.getLong("rekindle.faults.count", 200);
    Verdict total = new Verdict();
    for (long seed = Long.getLong("rekindle.faults.seed", 0);
        total.counted(Verdict.OPERATIONS) < operations || total.counted(Verdict.FAULTS) < faults;
        seed++) {
      Topology topology = TOPOLOGIES.get(Math.floorMod(seed, TOPOLOGIES.size()));
      Verdict verdict = new Round(topology, seed, FAULTS_PER_ROUND).run(directory);
      assertThat(verdict.broken()).as("seed %d on %s:%n%s", seed, topology, verdict).isEmpty();
      total.addCounts(verdict);
      System.out.printf(
          "seed %d on %s: no violation; %,d operations and %d faults so far%n",
          seed, topology, total.counted(Verdict.OPERATIONS), total.counted(Verdict.FAULTS));
    }
    System.out.println(total);
  }
}
