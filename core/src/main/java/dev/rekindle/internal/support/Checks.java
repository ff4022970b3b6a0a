package dev.rekindle.internal.support;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** Argument checks whose messages name the option, the rule and the bad value. */
public final class Checks {
  /** The longest TTL or other duration. Deadlines must fit the entry header's 48 bits. */
  public static final Duration LONGEST = Duration.ofDays(36_500);

  private Checks() {}

  public static void argument(boolean valid, String message) {
    if (!valid) {
      throw new IllegalArgumentException(message);
    }
  }

  public static void state(boolean valid, String message) {
    if (!valid) {
      throw new IllegalStateException(message);
    }
  }

  public static void positive(String option, long value) {
    if (value <= 0) {
      throw new IllegalArgumentException(option + " must be positive, but was " + value);
    }
  }

  /** Returns a positive duration in milliseconds, rounded up. */
  public static long millis(String option, Duration value) {
    requireNonNull(value, option);
    if (value.isNegative() || value.isZero() || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          option + " must be positive and at most 100 years, but was " + value);
    }
    return value.getSeconds() * 1000 + (value.getNano() + 999_999) / 1_000_000;
  }
}
