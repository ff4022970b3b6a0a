package dev.rekindle.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.SteppedEngine;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tasks cross between the loop and a user thread just as the other side goes to sleep. No timer
 * ever fires, so nothing makes up for a wake-up that is lost.
 */
class WakeUpTest {
  private static final int CROSSINGS = 20_000;

  @ParameterizedTest
  @CsvSource({"1, false", "2, false", "3, false", "1, true", "2, true", "3, true"})
  void noTaskIsLeftBehind(int chains, boolean lends) {
    expectAllToEnd(chains, lends, (loop, handoff, end) -> cross(loop, handoff, CROSSINGS, end));
  }

  /** Of such a queue, some is worked off in loans and the rest on a pooled thread. */
  @ParameterizedTest
  @ValueSource(ints = {129, 257, 2_000})
  void noTaskOfALongQueueIsLeftBehind(int chains) {
    expectAllToEnd(chains, true, (loop, handoff, end) -> cross(loop, handoff, 200, end));
  }

  @ParameterizedTest
  @CsvSource({"2, false", "8, false", "2, true", "8, true"})
  void noCallerThatLeavesTheWakeUpToADrainIsLeftBehind(int callers, boolean lends) {
    expectAllToEnd(
        callers,
        lends,
        (_, handoff, end) ->
            Thread.ofPlatform()
                .daemon()
                .start(() -> {
                  for (int call = 0; call < CROSSINGS / callers; call++) {
                    CompletableFuture<Void> answer = new CompletableFuture<>();
                    handoff.askLoop(() -> handoff.execute(() -> answer.complete(null)));
                    answer.join();
                  }
                  end.complete(null);
                }));
  }

  private interface Chain {
    void start(Loop loop, ThreadHandoff handoff, CompletableFuture<?> end);
  }

  private static void expectAllToEnd(int chains, boolean lends, Chain chain) {
    try (RunningLoop running = new RunningLoop(lends, new SteppedEngine())) {
      CompletableFuture<?>[] ends = new CompletableFuture<?>[chains];
      for (int i = 0; i < chains; i++) {
        ends[i] = new CompletableFuture<>();
        chain.start(running.loop, running.handoff, ends[i]);
      }

      assertThat(CompletableFuture.allOf(ends)).succeedsWithin(Duration.ofMinutes(1));
    }
  }

  private static void cross(Loop loop, ThreadHandoff handoff, int left, CompletableFuture<?> end) {
    if (left == 0) {
      end.complete(null);
    } else {
      loop.execute(() -> handoff.execute(() -> cross(loop, handoff, left - 1, end)));
    }
  }
}
