package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.MovableClock;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.engine.Clock;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/** A proxy holds a put, closes the client's socket, and passes the put on afterwards. */
@Execution(ExecutionMode.CONCURRENT)
class LateWriteTest {
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final TcpProxy network = TcpProxy.to(redis);
  private final TimersThatStop clock = new TimersThatStop();

  @AutoClose
  private final Rekindle rekindle =
      ready(MovableClock.give(clock, patient()).uri(network.uri()).connect());

  interface Kind extends Function<CacheBuilder<String, String>, ReactiveCache<String, String>> {}

  static List<Named<Kind>> kinds() {
    return List.of(
        Named.of("plain", CacheBuilder::build),
        Named.of("tagged", builder -> builder.tags((_, _) -> List.of("tag")).build()),
        Named.of("expiring", builder -> builder.reliableExpiry().build()));
  }

  @AfterEach
  void letItClose() {
    clock.stopped = false;
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void itDoesNotLandOnThisInstancesNextPut(Kind kind) {
    ReactiveCache<String, String> cache = kind.apply(strings(rekindle, "c"));
    CompletableFuture<Void> held = withoutRepair(strand(cache, "zombie"));

    insist(cache.put("a", "last"));
    release();

    assertFails(held);
    assertThat(result(cache.get("a"))).isEqualTo("last");
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void itDoesNotLandOnAPutThatAnotherInstanceMakesAfterTheFailure(Kind kind) {
    try (Rekindle other = connected(redis.uri())) {
      ReactiveCache<String, String> there = kind.apply(strings(other, "c"));
      assertFails(withoutRepair(strand(kind.apply(strings(rekindle, "c")), "zombie")));

      result(there.put("a", "last"));
      release();

      assertThat(result(there.get("a"))).isEqualTo("last");
    }
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void itDoesNotLandOnTheRepair(int size) {
    ReactiveCache<String, String> cache = strings(rekindle, "c").build();
    assertFails(strand(cache, " ".repeat(size) + "zombie"));
    eventually().until(() -> redis.commands().exists("c:a") == 0);

    release();

    assertThat(redis.commands().exists("c:a")).isZero();
  }

  static List<Integer> sizes() {
    return List.of(0, 20_000);
  }

  @Test
  void readsAndOtherKeysDoNotWaitForIt() {
    ReactiveCache<String, String> cache = strings(rekindle, "c").failClosed().build();
    CompletableFuture<Void> held = hold(cache, "zombie");
    clock.stopped = true;
    int arrivals = network.arrivals();
    network.hangUpOnClients();
    eventually().until(() -> network.arrivals() > arrivals);

    result(cache.put("b", "other"));
    assertThat(result(cache.get("a"))).isEqualTo("first");
    assertThat(result(cache.get("c", Mono::just))).isEqualTo("c");
    assertThat(held).isNotDone();

    clock.stopped = false;
    assertFails(held);
  }

  /** The repair would delete whichever value had won. */
  private CompletableFuture<Void> withoutRepair(CompletableFuture<Void> held) {
    return held.whenComplete((_, _) -> clock.stopped = true);
  }

  private CompletableFuture<Void> strand(ReactiveCache<String, String> cache, String value) {
    CompletableFuture<Void> held = hold(cache, value);
    network.hangUpOnClients();
    return held;
  }

  private CompletableFuture<Void> hold(ReactiveCache<String, String> cache, String value) {
    result(cache.reindex().then(cache.put("a", "first"))); // That waits until the cache is open.
    network.stall();
    CompletableFuture<Void> held = cache.put("a", value).toFuture();
    eventually().until(() -> network.holds("zombie"));
    return held;
  }

  /** Lets the put through, and waits until Redis has seen its connection end. */
  private void release() {
    network.heal();
    eventually().until(() -> network.connections() == 2);
    redis.commands().ping();
  }

  private static void assertFails(CompletableFuture<Void> write) {
    assertThat(write)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withCauseInstanceOf(RedisUnavailableException.class);
  }

  /** Real time. While it is stopped, timers that are due wait for it to go on. */
  private static final class TimersThatStop implements Clock {
    /** The pause before a refused command is sent again. It is never stopped. */
    private static final long SHORT_NANOS = 10_000_000;

    volatile boolean stopped;

    @Override
    public long nanos() {
      return System.nanoTime();
    }

    @Override
    public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
      Disposable.Swap timer = Disposables.swap();
      Runnable unlessStopped =
          () -> {
            if (stopped && nanos > SHORT_NANOS) {
              timer.replace(schedule(thread, 2 * SHORT_NANOS, task));
            } else {
              task.run();
            }
          };
      timer.replace(SYSTEM.schedule(thread, nanos, unlessStopped));
      return timer;
    }
  }
}
