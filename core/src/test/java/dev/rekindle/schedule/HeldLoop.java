package dev.rekindle.schedule;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoop;
import java.util.concurrent.Semaphore;

/** The event loop of all instances. It stands still except in {@link #settle}. */
final class HeldLoop implements AutoCloseable {
  /** In each, Netty reads its sockets and runs its tasks. A reply's effects take at most three. */
  private static final int ROUNDS = 5;

  /** Its thread is a plain one, which BlockHound lets wait. */
  private final DefaultEventLoopGroupProvider provider =
      new DefaultEventLoopGroupProvider(1, _ -> Thread.ofPlatform().daemon().factory());

  final ClientResources resources =
      ClientResources.builder().eventLoopGroupProvider(provider).build();
  private final EventLoop thread = provider.allocate(Transports.eventLoopGroupClass()).next();
  private final Semaphore held = new Semaphore(0);
  private final Semaphore released = new Semaphore(0);
  private volatile boolean closed;

  HeldLoop() throws InterruptedException {
    thread.execute(() -> holdAfter(0));
    awaitHeld();
  }

  /** Lets the loop run until it has nothing left to do. */
  void settle() throws InterruptedException {
    released.release();
    awaitHeld();
  }

  private void awaitHeld() throws InterruptedException {
    assertThat(held.tryAcquire(60, SECONDS)).as("the event loop came to rest").isTrue();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure shows as a loop that never rests.
  private void holdAfter(int rounds) {
    if (rounds == 0) {
      held.release();
      released.acquireUninterruptibly();
    }
    if (!closed) {
      thread.schedule(() -> holdAfter(rounds == 0 ? ROUNDS : rounds - 1), 0, NANOSECONDS);
    }
  }

  @Override
  public void close() {
    closed = true;
    released.release();
    resources.shutdown(0, 2, SECONDS).syncUninterruptibly();
    provider.shutdown(0, 2, SECONDS).syncUninterruptibly();
  }
}
