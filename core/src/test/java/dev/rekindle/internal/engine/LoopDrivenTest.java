package dev.rekindle.internal.engine;

import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

class LoopDrivenTest {
  @AutoClose private final RunningLoop running = new RunningLoop(true, Clock.SYSTEM);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChainThatIsHandedOffHearsItsSubscriberOnlyOnTheLoop(boolean hasScheduler) {
    Queue<Boolean> onLoop = new ConcurrentLinkedQueue<>();
    Flux<Integer> chain =
        Flux.range(0, 100)
            .hide()
            .doOnSubscribe(_ -> onLoop.add(running.loop.isCurrent()))
            .doOnRequest(_ -> onLoop.add(running.loop.isCurrent()));

    Flux<Integer> emitted =
        running.handoff.emit(chain, hasScheduler ? Schedulers.parallel() : null);

    assertThat(await(emitted.count())).isEqualTo(100);
    assertThat(onLoop).hasSizeGreaterThan(100).containsOnly(true);
  }
}
