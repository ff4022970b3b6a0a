package dev.rekindle.bench.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.rekindle.bench.peers.Item;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class LoopsTest {
  private static final Item ITEM = Item.of(1, Item.USUAL_BYTES);
  private static final Duration BRIEFLY = Duration.ofMillis(20);

  @Test
  void aClosedLoopCountsEveryCallAndKeepsToItsLanes() throws InterruptedException {
    AtomicLong calls = new AtomicLong();
    AtomicInteger inFlight = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Operation read =
        Operation.reading(
            ITEM::id,
            _ -> {
              calls.incrementAndGet();
              most.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
              return Mono.just(ITEM)
                  .publishOn(Schedulers.parallel())
                  .doOnNext(_ -> inFlight.decrementAndGet());
            });

    assertThat(ClosedLoop.run(read, 8, Runnable::run, BRIEFLY)).isEqualTo(calls.get());
    assertThat(most.get()).isBetween(1, 8);
  }

  @Test
  void aClosedLoopEndsOnTimeWhenCallsCompleteAtOnce() throws InterruptedException {
    Operation read = Operation.reading(ITEM::id, _ -> Mono.just(ITEM));
    assertThat(ClosedLoop.run(read, 8, Runnable::run, BRIEFLY)).isGreaterThanOrEqualTo(8);
  }

  @Test
  void anotherKeysValueFailsTheRound() {
    Operation read = Operation.reading(() -> 2, _ -> Mono.just(ITEM));
    assertThatIllegalStateException()
        .isThrownBy(() -> ClosedLoop.run(read, 1, Runnable::run, BRIEFLY))
        .withMessageContaining("key 2");
  }

  @Test
  void aMissingValueFailsTheRound() {
    Operation read = Operation.reading(ITEM::id, _ -> Mono.empty());
    assertThatIllegalStateException()
        .isThrownBy(() -> OpenLoop.run(read, 1_000, BRIEFLY))
        .withMessageContaining("key 1");
  }

  @Test
  void anOpenLoopChargesAStallToTheCallsThatItHeldUp() throws InterruptedException {
    AtomicLong calls = new AtomicLong();
    Operation read =
        Operation.reading(
            ITEM::id,
            _ ->
                Mono.fromCallable(() -> {
                  if (calls.incrementAndGet() == 1) {
                    Thread.sleep(50);
                  }
                  return ITEM;
                }));

    Latencies latencies = OpenLoop.runUntil(read, 1_000, () -> calls.get() == 10);
    assertThat(latencies.countFrom(Duration.ofMillis(40))).isEqualTo(10);
  }

  @Test
  void theBusiestWindowNeedNotStartAtTheFirstTime() {
    assertThat(Freshness.mostWithin(new long[] {0, 9, 10, 11, 18, 19, 40}, 10)).isEqualTo(4);
  }
}
