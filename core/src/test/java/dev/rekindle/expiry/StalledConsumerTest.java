package dev.rekindle.expiry;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import dev.rekindle.MovableClock;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.internal.engine.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** {@code Flux.interval} fails when its ticks find no demand; the sweep must not. */
class StalledConsumerTest extends ExpiryFixture {
  private final AtomicLong ticks = new AtomicLong();

  @Test
  void aConsumerThatStallsForThousandsOfTicksResumes() {
    Rekindle.Builder instance =
        MovableClock.give(new TickingFast(), Fleet.patient(stored.redis().uri()));
    ExpiringCache<String, String> cache = expiringOn(closeLater(instance.connect())).build();
    putDue(cache, keys(10));

    StepVerifier.create(cache.expirations(), 1)
        .expectNextCount(1)
        .then(() -> {
          long resumeAt = ticks.get() + 5000;
          eventually(() -> assertThat(ticks).hasValueGreaterThan(resumeAt));
          assertWork(cache, 9, 1, 0);
        })
        .thenRequest(10)
        .expectNextCount(9)
        // Only a tick can find this one.
        .then(() -> await(cache.put("later", "v", stored.now().plusMillis(100))))
        .expectNextMatches(event -> event.key().equals("later"))
        .thenCancel()
        .verify(PATIENCE);
  }

  @Test
  void unboundedDemandOnABusySchedulerClaimsABoundedNumber() {
    ExpiringCache<String, String> cache = expiring().emitOn(Schedulers.boundedElastic()).build();
    putDue(cache, keys(10_000));
    CompletableFuture<Void> resume = new CompletableFuture<>();
    AtomicLong seen = new AtomicLong();

    closeLater(
        cache
                .expirations()
                .doOnNext(event -> resume.join())
                .subscribe(event -> seen.incrementAndGet())
            ::dispose);

    eventually(() -> assertThat(await(cache.expiryStats()).pending()).isGreaterThan(1_000));
    letPass(Duration.ofMillis(300));
    long claimed = await(cache.expiryStats()).pending();
    resume.complete(null);
    assertThat(claimed).isLessThan(1_200);
    eventually(() -> assertThat(seen).hasValue(10_000));
  }

  /** Makes the sweep's 25 ms between ticks last 100 microseconds, and counts the ticks. */
  private final class TickingFast implements Clock {
    @Override
    public long nanos() {
      return SYSTEM.nanos();
    }

    @Override
    public Disposable schedule(ScheduledExecutorService thread, long nanos, Runnable task) {
      if (nanos != Duration.ofMillis(25).toNanos()) {
        return SYSTEM.schedule(thread, nanos, task);
      }
      ticks.incrementAndGet();
      return SYSTEM.schedule(thread, MICROSECONDS.toNanos(100), task);
    }
  }
}
