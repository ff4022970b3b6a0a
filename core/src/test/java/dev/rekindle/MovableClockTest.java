package dev.rekindle;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class MovableClockTest {
  private final MovableClock clock = new MovableClock();

  @AutoClose("shutdownNow")
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

  @Test
  void advancingFiresTheTimersThatBecomeDueInOrderAndNoOthers() {
    List<Integer> fired = new CopyOnWriteArrayList<>();
    for (int hours : List.of(3, 1, 5, 2)) {
      clock.schedule(thread, HOURS.toNanos(hours), () -> fired.add(hours));
    }
    clock.schedule(thread, HOURS.toNanos(1), () -> fired.add(-1)).dispose();

    clock.advance(Duration.ofHours(4));
    clock.schedule(thread, 0, () -> fired.add(0));

    await().untilAsserted(() -> assertThat(fired).containsExactly(1, 2, 3, 0));
  }

  @Test
  void itMovesAnInstancesLoadTimeout() {
    Duration day = Duration.ofDays(1);
    Rekindle.Builder builder = Rekindle.builder().uri(RedisServer.shared().uri());
    try (Rekindle rekindle = clock.drive(builder).commandTimeout(day).connect()) {
      CompletableFuture<Void> loading = new CompletableFuture<>();
      CompletableFuture<String> call =
          rekindle
              .cache("movable-clock", String.class, String.class)
              .ttl(day)
              .loadTimeout(Duration.ofHours(1))
              .build()
              .get("a", _ -> Mono.<String>never().doOnSubscribe(_ -> loading.complete(null)))
              .toFuture();
      assertThat(loading).succeedsWithin(Duration.ofSeconds(40));

      clock.advance(Duration.ofHours(2));

      assertThat(call)
          .failsWithin(Duration.ofSeconds(40))
          .withThrowableThat()
          .withCauseInstanceOf(LoadTimeoutException.class);
    }
  }
}
