package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.MovableClock;
import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.internal.engine.Clock;
import dev.rekindle.testing.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** A write that was admitted must not cancel the repair of a later one that was refused. */
class RefusedAfterAdmittedTest {
  private volatile ScheduledExecutorService ioThread;

  private final Clock clock =
      new Clock() {
        @Override
        public long nanos() {
          return SYSTEM.nanos();
        }

        @Override
        public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
          ioThread = thread;
          return SYSTEM.schedule(thread, nanos, task);
        }
      };

  @AutoClose private final RedisServer redis = RedisServer.start();

  @AutoClose
  private final Rekindle rekindle =
      ready(MovableClock.give(clock, patient()).uri(redis.uri()).maxPendingOperations(1).connect());

  private final ReactiveCache<String, String> cache = strings(rekindle, "c").build();

  interface Write extends Function<ReactiveCache<String, String>, Mono<?>> {}

  static List<Named<Write>> writes() {
    return List.of(
        Named.of("put", cache -> cache.put("a", "earlier")),
        Named.of("putAll", cache -> cache.putAll(Map.of("a", "earlier"))),
        Named.of("putIfAbsent", cache -> cache.putIfAbsent("a", "earlier")));
  }

  @ParameterizedTest
  @MethodSource("writes")
  void theEarlierValueIsNotReadAndIsDeleted(Write write) {
    CountDownLatch resume = new CountDownLatch(1);
    CompletableFuture<?> earlier;
    try {
      occupyIoThreadUntil(resume);
      earlier = write.apply(cache).toFuture();
      assertThatThrownBy(() -> result(cache.put("a", "later")))
          .isInstanceOf(OverloadedException.class);
    } finally {
      resume.countDown();
    }

    assertThat(earlier).succeedsWithin(PATIENCE);
    assertThat(result(cache.get("a"))).isNull();
    eventually().until(() -> redis.commands().exists("c:a") == 0);
  }

  /** Keeps what is submitted meanwhile in the inbox. It spins, as that thread may not block. */
  private void occupyIoThreadUntil(CountDownLatch resume) {
    CompletableFuture<Void> occupied = new CompletableFuture<>();
    ioThread.execute(() -> {
      occupied.complete(null);
      while (resume.getCount() > 0) {
        // Busy.
      }
    });
    assertThat(occupied).succeedsWithin(PATIENCE);
  }
}
