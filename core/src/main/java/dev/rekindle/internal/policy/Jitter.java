package dev.rekindle.internal.policy;

/** Spreads TTLs, so that entries written together do not expire together. */
@FunctionalInterface
public interface Jitter {
  Jitter NONE = (ttl, random) -> ttl;

  /** Takes off up to a tenth, so that a TTL stays an upper bound. */
  Jitter SHORTEN = (ttl, random) -> ttl - (long) (ttl * random / 10);

  /** Returns the TTL to use, in milliseconds, for a random number in [0, 1). */
  long apply(long ttl, double random);

  static Jitter around(long spread) {
    return (ttl, random) -> ttl + Math.round(Math.min(spread, ttl / 2) * (2 * random - 1));
  }
}
