package dev.rekindle.testing;

import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a state of Redis, for users of the fixture that have no test library. */
final class Poll {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private Poll() {}

  /** An error from Redis counts as "not yet". */
  static void until(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    RedisException last = null;
    while (System.nanoTime() - start < PATIENCE.toNanos()) {
      try {
        if (condition.getAsBoolean()) {
          return;
        }
      } catch (RedisException e) {
        last = e;
      }
      LockSupport.parkNanos(Duration.ofMillis(15).toNanos());
    }
    throw new IllegalStateException("gave up waiting until " + what, last);
  }
}
