package dev.rekindle.expiry;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiringCache;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** {@code Flux.interval} fails when its ticks find no demand; the sweep must not. */
class StalledConsumerTest extends ExpiryFixture {
  private final AtomicLong ticks = new AtomicLong();

  @Test
  void aConsumerThatStallsForThousandsOfTicksResumes() {
    Schedulers.addExecutorServiceDecorator(
        name,
        (scheduler, executor) ->
            scheduler.toString().contains("rekindle") ? tickingFast(executor) : executor);
    closeLater(() -> Schedulers.removeExecutorServiceDecorator(name));
    ExpiringCache<String, String> cache = expiring().build();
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

  /** Runs periodic tasks every 100 microseconds, whatever they ask for, and counts the runs. */
  private ScheduledExecutorService tickingFast(ScheduledExecutorService executor) {
    return (ScheduledExecutorService)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {ScheduledExecutorService.class},
            (proxy, method, arguments) -> {
              if (!method.getName().equals("scheduleAtFixedRate")) {
                return method.invoke(executor, arguments);
              }
              Runnable tick =
                  () -> {
                    ticks.incrementAndGet();
                    ((Runnable) arguments[0]).run();
                  };
              return executor.scheduleAtFixedRate(tick, 0, 100, MICROSECONDS);
            });
  }
}
