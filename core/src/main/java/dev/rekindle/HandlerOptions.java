package dev.rekindle;

import dev.rekindle.internal.support.Checks;
import java.time.Duration;

/**
 * How {@link ExpiringCache#onExpiry} runs its handler.
 *
 * @param concurrency the most events handled at a time; 32 by default
 * @param maxAttempts deliveries before an event is parked as a dead letter; 100 by default, which
 *     the default back-off spreads over 7 hours
 * @param firstBackoff the wait after the first failure, doubled after each further one; 1 s by
 *     default
 * @param maxBackoff the longest wait between attempts; 5 min by default
 * @param timeout how long a handler may run before it counts as failed; 10 min by default
 */
public record HandlerOptions(
    int concurrency,
    int maxAttempts,
    Duration firstBackoff,
    Duration maxBackoff,
    Duration timeout) {

  /** Checks that every setting is positive and that the back-offs are in order. */
  public HandlerOptions {
    Checks.positive("concurrency", concurrency);
    Checks.positive("maxAttempts", maxAttempts);
    Checks.millis("timeout", timeout);
    Checks.argument(
        Checks.millis("firstBackoff", firstBackoff) <= Checks.millis("maxBackoff", maxBackoff),
        "firstBackoff must not exceed maxBackoff " + maxBackoff + ", but was " + firstBackoff);
  }

  /** Returns the default options. */
  public static HandlerOptions defaults() {
    return new HandlerOptions(
        32, 100, Duration.ofSeconds(1), Duration.ofMinutes(5), Duration.ofMinutes(10));
  }

  /** Returns a copy with another concurrency. */
  public HandlerOptions withConcurrency(int concurrency) {
    return new HandlerOptions(concurrency, maxAttempts, firstBackoff, maxBackoff, timeout);
  }

  /** Returns a copy with another number of attempts. */
  public HandlerOptions withMaxAttempts(int maxAttempts) {
    return new HandlerOptions(concurrency, maxAttempts, firstBackoff, maxBackoff, timeout);
  }

  /** Returns a copy with another back-off. */
  public HandlerOptions withBackoff(Duration first, Duration max) {
    return new HandlerOptions(concurrency, maxAttempts, first, max, timeout);
  }

  /** Returns a copy with another handler timeout. */
  public HandlerOptions withTimeout(Duration timeout) {
    return new HandlerOptions(concurrency, maxAttempts, firstBackoff, maxBackoff, timeout);
  }
}
