package dev.rekindle.bench.work;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Fails a round whose results are wrong. */
final class Expect {
  static final Duration PATIENCE = Duration.ofSeconds(45);

  private Expect() {}

  static void that(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalStateException(otherwise);
    }
  }

  static void count(String what, long expected, long actual) {
    that(actual == expected, "expected " + expected + " " + what + ", but counted " + actual);
  }

  static void done(CountDownLatch latch) throws InterruptedException {
    boolean done = latch.await(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    that(
        done,
        latch.getCount() + " results were still missing after " + PATIENCE.toSeconds() + " s");
  }

  static void noFault(@Nullable Throwable fault) {
    if (fault != null) {
      throw new IllegalStateException("a call failed: " + fault, fault);
    }
  }
}
