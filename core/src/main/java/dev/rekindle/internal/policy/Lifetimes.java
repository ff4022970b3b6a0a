package dev.rekindle.internal.policy;

import java.util.List;

/**
 * Decides how long a new entry lives. Rounding comes before jitter, because it would otherwise undo
 * the spread.
 */
public record Lifetimes(List<TierBand> rounded, Jitter jitter) {
  /** The lifetime of an entry that never expires. */
  public static final long FOREVER = (1L << 48) - 1;

  /** Returns the lifetime for a TTL, both in milliseconds, and a random number in [0, 1). */
  public long of(long ttl, double random) {
    for (int i = 0; i < rounded.size(); i++) {
      if (rounded.get(i).takes(ttl)) {
        return jitter.apply(rounded.get(i).bound(), random);
      }
    }
    return jitter.apply(ttl, random);
  }
}
