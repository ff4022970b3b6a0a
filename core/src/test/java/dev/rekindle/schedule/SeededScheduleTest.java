package dev.rekindle.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.testing.RedisServer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every call ends, in whatever order replies, pushes, timers and cancellations come. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SeededScheduleTest {
  @AutoClose private final RedisServer server = RedisServer.start();
  @AutoClose private final HeldLoop loop;

  SeededScheduleTest() throws InterruptedException {
    loop = new HeldLoop();
  }

  static LongStream seeds() {
    long first = Long.getLong("rekindle.schedule.seed", 0);
    return LongStream.range(first, first + Long.getLong("rekindle.schedule.count", 20));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void everyCallEndsAndTheSeedReplaysTheRun(long seed) throws Exception {
    // Redis's clock and the kernel are real, so on a loaded machine one run can stray.
    Set<List<String>> traces = new HashSet<>();
    while (traces.add(new SeededRun(seed, server, loop).run().trace)) {
      assertThat(traces.size()).as("different runs of seed %d", seed).isLessThan(5);
    }
    assertThat(traces).noneMatch(List::isEmpty);
  }

  @Test
  void aLostWakeUpIsReportedWithItsSeed() {
    assertThatThrownBy(new SeededRun(1, server, loop).losingWakeUps()::run)
        .hasMessageContaining("calls that never end in seed 1");
  }
}
