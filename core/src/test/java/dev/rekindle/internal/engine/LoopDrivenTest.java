package dev.rekindle.internal.engine;

import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioIoHandler;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

class LoopDrivenTest {
  private final EventLoop thread =
      new LendingEventLoop(
          NioIoHandler.newFactory(), Thread.ofPlatform().daemon().factory(), Clock.SYSTEM);
  private final Loop loop = new Loop(thread, Clock.SYSTEM);
  private final UserThreads threads = new UserThreads(loop, null);
  private final ThreadHandoff handoff = new ThreadHandoff("the test", threads);

  @AfterEach
  void stop() {
    threads.close();
    thread.shutdownGracefully(0, 2, TimeUnit.SECONDS).syncUninterruptibly();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChainThatIsHandedOffHearsItsSubscriberOnlyOnTheLoop(boolean hasScheduler) {
    Queue<Boolean> onLoop = new ConcurrentLinkedQueue<>();
    Flux<Integer> chain =
        Flux.range(0, 100)
            .hide()
            .doOnSubscribe(_ -> onLoop.add(loop.isCurrent()))
            .doOnRequest(_ -> onLoop.add(loop.isCurrent()));

    Flux<Integer> emitted = handoff.emit(chain, hasScheduler ? Schedulers.parallel() : null);

    assertThat(await(emitted.count())).isEqualTo(100);
    assertThat(onLoop).hasSizeGreaterThan(100).containsOnly(true);
  }
}
