package dev.rekindle.contract;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** Waits that end as soon as they can, and are long enough for a loaded machine. */
public final class Waits {
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private Waits() {}

  /** Returns the result, or null for an empty one. */
  public static <T> T await(Mono<T> result) {
    return result.block(PATIENCE);
  }

  public static <T> T await(CompletableFuture<T> result) {
    return await(Mono.fromFuture(result));
  }

  /** Returns the error that the operation must end with. */
  public static Throwable failureOf(Mono<?> operation) {
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    StepVerifier.create(operation).consumeErrorWith(failure::complete).verify(PATIENCE);
    return failure.join();
  }

  public static Throwable failureOf(CompletableFuture<?> operation) {
    return failureOf(Mono.fromFuture(operation));
  }

  public static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE)
        .untilAsserted(assertion);
  }

  /** Checks again and again for a while. A slow machine checks less often, but cannot fail it. */
  public static void throughout(Duration period, Runnable assertion) {
    long end = System.nanoTime() + period.toNanos();
    do {
      assertion.run();
      await(Mono.delay(Duration.ofMillis(20)));
    } while (System.nanoTime() - end < 0);
    assertion.run();
  }

  /** Holds up a thread that may not block. */
  public static void spinUntil(BooleanSupplier done) {
    long end = System.nanoTime() + PATIENCE.toNanos();
    while (!done.getAsBoolean() && System.nanoTime() - end < 0) {
      // BlockHound refuses even onSpinWait.

    }
  }
}
