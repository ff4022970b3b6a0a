package dev.rekindle.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.testing.RedisServer;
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
    SeededRun first = new SeededRun(seed, server, loop).run();
    SeededRun again = new SeededRun(seed, server, loop).run();

    assertThat(again.trace).as("seed %d", seed).isNotEmpty().isEqualTo(first.trace);
  }

  @Test
  void aLostWakeUpIsReportedWithItsSeed() {
    assertThatThrownBy(new SeededRun(1, server, loop).losingWakeUps()::run)
        .hasMessageContaining("calls that never end in seed 1");
  }
}
