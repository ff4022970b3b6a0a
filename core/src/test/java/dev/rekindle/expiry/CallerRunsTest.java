package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ExpiringCache;
import dev.rekindle.testing.CurrentThread;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** A cache's scheduler may run a task on the thread that submits it, or refuse it. */
class CallerRunsTest extends ExpiryFixture {
  private final Set<String> threads = ConcurrentHashMap.newKeySet();

  static Stream<Scheduler> schedulers() {
    return Stream.of(Schedulers.immediate(), Schedulers.fromExecutor(Runnable::run));
  }

  private void noteThread() {
    threads.add(CurrentThread.name());
  }

  @ParameterizedTest
  @MethodSource("schedulers")
  void noSubscriberOrHandlerRunsOnTheLoop(Scheduler scheduler) {
    ExpiringCache<String, String> cache = expiring().emitOn(scheduler).build();
    putDue(cache, keys(2));

    ack(await(cache.expirations().take(1).doOnEach(_ -> noteThread()).collectList()));
    cache.onExpiry(
        _ -> Mono.fromRunnable(this::noteThread).then(Mono.error(new IllegalStateException())),
        QUICK_RETRIES.withMaxAttempts(1));
    eventually(() -> assertWork(cache, 0, 0, 1));
    Stream.of(
            cache.deadLetters(),
            cache.expiryStats(),
            cache.reindex(),
            cache.admin().inspect("k0"),
            cache.admin().groups(),
            cache.admin().createGroup("mail"),
            cache.admin().discardDeadLetters("default"))
        .forEach(call -> await(Flux.from(call).doOnEach(_ -> noteThread()).then()));

    assertThat(threads).isNotEmpty().noneMatch(thread -> thread.startsWith("rekindle-io"));
  }

  @Test
  void quickHandlersDoNotRunInsideOneAnother() {
    ExpiringCache<String, String> cache = expiring().emitOn(Schedulers.immediate()).build();
    putDue(cache, keys(500));
    Inbox<Integer> depths = new Inbox<>();

    cache.onExpiry(
        _ -> Mono.fromRunnable(() -> depths.add(Thread.currentThread().getStackTrace().length)), 1);

    assertThat(depths.next(500)).allMatch(depth -> depth < 60);
  }

  @Test
  void aStreamWhoseSchedulerRefusesFailsAndHandsItsEventsBack() {
    Scheduler refusing =
        Schedulers.fromExecutor(_ -> {
          throw new RejectedExecutionException();
        });
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, List.of("order"));

    assertThatThrownBy(() -> claimOne(expiring().emitOn(refusing).build()))
        .isInstanceOf(RejectedExecutionException.class);

    assertThat(claimOne(cache).attempt()).isOne();
  }
}
