package dev.rekindle.internal.engine;

import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.nio.NioIoHandler;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LendingEventLoopTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final List<Thread> holders = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> release = new CompletableFuture<>();
  private final LendingEventLoop loop =
      new LendingEventLoop(
          NioIoHandler.newFactory(),
          task -> {
            holders.add(Thread.ofPlatform().daemon().unstarted(task));
            return holders.getLast();
          },
          Clock.SYSTEM);

  @AfterEach
  void stop() {
    release.complete(null);
    assertThat(loop.shutdownGracefully(0, 2, TimeUnit.SECONDS)).succeedsWithin(PATIENCE);
    eventually(() -> assertThat(holders).noneMatch(Thread::isAlive));
  }

  private <T> T onLoop(Callable<T> task) {
    return assertThat(loop.submit(task)).succeedsWithin(PATIENCE).actual();
  }

  /** On a busy machine any loan can overrun, and the next is then refused for a while. */
  private void lend(Runnable task) {
    eventually(() -> assertThat(onLoop(() -> loop.lend(task))).isTrue());
  }

  private Thread lendUntilReleased() {
    CompletableFuture<Thread> lent = new CompletableFuture<>();
    lend(() -> {
      lent.complete(Thread.currentThread());
      release.join();
    });
    return lent.join();
  }

  @Test
  void aBorrowerRunsOnTheLoopsThreadButOutsideTheLoop() {
    CompletableFuture<Boolean> outside = new CompletableFuture<>();

    lend(() -> outside.complete(holders.contains(Thread.currentThread()) && !loop.inEventLoop()));

    assertThat(outside).succeedsWithin(PATIENCE).isEqualTo(true);
    assertThat(onLoop(() -> loop.inEventLoop())).isTrue();
  }

  @Test
  void tasksAndTimersGoOnWhileABorrowerBlocks() {
    Thread lent = lendUntilReleased();

    assertThat(onLoop(Thread::currentThread)).isNotEqualTo(lent);
    Future<String> timer = loop.schedule(() -> "fired", 1, TimeUnit.MILLISECONDS);
    assertThat(timer).succeedsWithin(PATIENCE).isEqualTo("fired");
  }

  @Test
  void aThreadThatComesBackLateEnds() {
    Thread lent = lendUntilReleased();
    onLoop(() -> "the loop has moved");

    release.complete(null);

    eventually(() -> assertThat(lent.isAlive()).isFalse());
    assertThat(onLoop(() -> loop.inEventLoop())).isTrue();
  }

  @Test
  void itShutsDownWhileABorrowerBlocks() {
    Thread lent = lendUntilReleased();

    assertThat(loop.shutdownGracefully(0, 2, TimeUnit.SECONDS)).succeedsWithin(PATIENCE);
    assertThat(lent.isAlive()).isTrue();
  }

  @Test
  void shuttingDownDoesNotWaitForATimer() {
    Future<?> timer = loop.schedule(() -> {}, 1, TimeUnit.HOURS);
    onLoop(() -> "the timer is set");

    assertThat(loop.shutdownGracefully(0, 2, TimeUnit.SECONDS)).succeedsWithin(PATIENCE);
    assertThat(timer).isCancelled();
  }

  @Test
  void aBorrowerThatWasAcceptedRunsThoughTheLoopShutsDown() {
    CompletableFuture<Void> ran = new CompletableFuture<>();

    eventually(() ->
        assertThat(
                onLoop(() ->
                    loop.lend(() -> ran.complete(null))
                        && loop.shutdownGracefully(0, 2, TimeUnit.SECONDS) != null))
            .isTrue());

    assertThat(ran).succeedsWithin(PATIENCE);
  }

  @Test
  void onlyOneTaskBorrowsInARound() {
    Callable<List<Boolean>> twoLoans = () -> List.of(loop.lend(() -> {}), loop.lend(() -> {}));

    eventually(() -> assertThat(onLoop(twoLoans)).containsExactly(true, false));
  }

  @Test
  void anInterruptDoesNotOutliveItsLoan() {
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();

    lend(() -> {
      Thread.currentThread().interrupt();
      loop.execute(() -> interrupted.complete(Thread.currentThread().isInterrupted()));
    });

    assertThat(interrupted).succeedsWithin(PATIENCE).isEqualTo(false);
  }

  /** The borrowers end at about the moment at which the standby gives up on them. */
  @Test
  void twoThreadsNeverHoldTheLoopAtOnce() {
    Random random = new Random(14);
    AtomicInteger inside = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    AtomicInteger done = new AtomicInteger();
    Runnable task =
        () -> {
          most.accumulateAndGet(inside.incrementAndGet(), Math::max);
          LockSupport.parkNanos(100_000);
          inside.decrementAndGet();
          done.incrementAndGet();
        };

    for (int loan = 0; loan < 20; loan++) {
      long nanos = random.nextLong(Overruns.LONGEST_NANOS / 2, Overruns.LONGEST_NANOS * 3 / 2);
      lend(() -> {
        for (int i = 0; i < 10; i++) {
          loop.execute(task);
        }
        LockSupport.parkNanos(nanos);
      });
    }

    eventually(() -> assertThat(done).hasValue(200));
    assertThat(most).hasValue(1);
  }
}
