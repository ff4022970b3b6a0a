package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.LONG_TTL;
import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class CloseTest {
  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final Rekindle rekindle = connected(redis.uri());

  @Test
  void closingCancelsLoadsAndFreesTheirLeases() {
    Sinks.One<String> source = Sinks.one();
    CompletableFuture<String> caller =
        strings(rekindle, "c")
            .leaseTime(LONG_TTL)
            .build()
            .get("a", key -> source.asMono())
            .toFuture();
    eventually().until(() -> source.currentSubscriberCount() == 1);

    rekindle.close();

    assertThat(caller).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("closed");
    assertThat(source.currentSubscriberCount()).isZero();
    assertThat(redis.commands().exists("c:a")).isZero();
    eventually().until(() -> !redis.commands().clientList().contains("name=rekindle"));
  }

  @Test
  void closingEndsStreamsAndHandsTheirEventsBack() {
    AtomicInteger held = new AtomicInteger();
    ExpiringCache<String, String> streamed = due(rekindle, "streamed");
    ExpiringCache<String, String> handled = due(rekindle, "handled");
    CompletableFuture<Long> stream =
        streamed.expirations().doOnNext(event -> held.incrementAndGet()).count().toFuture();
    handled.onExpiry(event -> Mono.never().doOnSubscribe(subscription -> held.incrementAndGet()));
    result(
        streamed
            .put("a", "b", Duration.ofMillis(1))
            .then(handled.put("a", "b", Duration.ofMillis(1))));
    eventually().until(() -> held.get() == 2);

    rekindle.close();

    assertThat(stream).succeedsWithin(PATIENCE).isEqualTo(1L);
    try (Rekindle next = connected(redis.uri())) {
      assertThat(result(due(next, "streamed").expirations().next()).value()).isEqualTo("b");
      assertThat(result(due(next, "handled").expirations().next()).value()).isEqualTo("b");
    }
  }

  @Test
  void writesUnderWayFinishAndLaterCallsFail() {
    ReactiveCache<String, String> cache = strings(rekindle, "c").build();
    CompletableFuture<Void> writes = cache.putAll(Tour.echo(Tour.keys(5000))).toFuture();

    rekindle.close();

    assertThat(writes).succeedsWithin(PATIENCE);
    assertThat(redis.commands().keys("c:*")).hasSize(5000);
    for (Mono<?> call :
        List.of(cache.get("a"), cache.get("a", Mono::just), cache.put("a", "b"), cache.clear())) {
      assertThatThrownBy(() -> result(call)).hasMessageContaining("closed");
    }
  }

  @Test
  void closingDoesNotHangOnAFrozenRedis() {
    Rekindle impatient = Clients.withDefaults(redis.uri());
    redis.freeze();
    CompletableFuture<Void> write = strings(impatient, "c").build().put("a", "b").toFuture();

    result(impatient.closeAsync());

    assertThat(write).isCompletedExceptionally();
    redis.thaw();
  }

  @Test
  void closingOnANonBlockingThreadDoesNotBlockIt() {
    ReactiveCache<String, String> cache = strings(rekindle, "c").build();

    result(cache.put("a", "b").doOnSuccess(done -> rekindle.close()));

    eventually().until(() -> !redis.commands().clientList().contains("name=rekindle"));
  }

  @Test
  void closingLeavesNoThreadBehind() {
    try (ChildJvm child = ChildJvm.start(OpenAndClose.class, redis.uri())) {
      assertThat(child.awaitLine("left")).isEqualTo("left []");
      assertThat(child.awaitExit()).isZero();
    }
  }

  private static ExpiringCache<String, String> due(Rekindle rekindle, String name) {
    return strings(rekindle, name).reliableExpiry().visibilityTimeout(LONG_TTL).build();
  }

  static final class OpenAndClose {
    public static void main(String[] args) throws InterruptedException {
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      try (Rekindle rekindle = Clients.patient().uri(args[0]).connect()) {
        ReactiveCache<String, String> near = strings(rekindle, "c").nearCache(10).build();
        near.keepWarm(Set.of("warm"), Mono::just);
        result(near.getAll(Tour.keys(100), keys -> Mono.just(Tour.echo(keys))));
        result(near.getAll(Tour.keys(100), keys -> Mono.just(Tour.echo(keys))));
        ExpiringCache<String, String> due = due(rekindle, "due");
        due.onExpiry(event -> Mono.empty());
        ExpiringCache<String, String> other = due(rekindle, "other");
        result(other.put("a", "b", Duration.ofMillis(1)).then(other.expirations().next()));
      }
      Set<Thread> started = Thread.getAllStackTraces().keySet();
      started.removeAll(before);
      // The JVM keeps these for all virtual threads, once there has been one.
      started.removeIf(thread -> thread.getName().matches("VirtualThread-.*|ForkJoinPool-1-.*"));
      for (Thread thread : started) {
        // Netty's global executor, which signals the shutdown, ends a second after its last task.
        thread.join(10_000);
      }
      System.out.println(
          "left " + started.stream().filter(Thread::isAlive).map(Thread::getName).toList());
    }
  }
}
