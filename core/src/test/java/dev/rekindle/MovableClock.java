package dev.rekindle;

import dev.rekindle.internal.engine.Clock;
import dev.rekindle.internal.engine.OffsetClock;

/**
 * Real time plus an offset that a test can raise. Thread-safe.
 *
 * <p>Redis's clock does not move with it. To an instance, a jump is like a pause of its JVM: it
 * takes Redis's clock to be that much later until its next heartbeat, and a command that is
 * unanswered during a jump past the command timeout can break the connection.
 */
public final class MovableClock extends OffsetClock {
  /** Makes this the clock of the instance that the builder makes, and returns the builder. */
  public Rekindle.Builder drive(Rekindle.Builder builder) {
    return give(this, builder);
  }

  /** Gives any clock to a builder, for tests outside this package. */
  public static Rekindle.Builder give(Clock clock, Rekindle.Builder builder) {
    return builder.clock(clock);
  }
}
