package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Stage.Topology;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The short run: every kind of fault once. {@link LongRun} has many more. */
class FaultsTest {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  @ParameterizedTest
  @CsvSource({"STANDALONE, 11", "SENTINEL, 2", "CLUSTER, 3"})
  void thePromisesHoldUnderFaults(Topology topology, int faults) throws IOException {
    Verdict verdict =
        new Round(topology, Long.getLong("rekindle.faults.seed", 1), faults).run(directory);

    assertThat(verdict.broken()).as("%s", verdict).isEmpty();
    assertThat(verdict.counted(OneLoad.JUDGED)).as("%s", verdict).isPositive();
    assertThat(verdict.counted(Freshness.JUDGED)).as("%s", verdict).isPositive();
    assertThat(verdict.counted(Sessions.UPDATES)).as("%s", verdict).isPositive();
    assertThat(verdict.counted(Sessions.EXPIRIES)).as("%s", verdict).isPositive();
    assertThat(verdict.counted(Delivery.OWED_TO_GROUP)).as("%s", verdict).isPositive();
    assertThat(verdict.counted(Delivery.OWED)).as("%s", verdict).isPositive();
  }
}
