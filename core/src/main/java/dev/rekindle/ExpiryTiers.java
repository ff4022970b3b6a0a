package dev.rekindle;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.support.Checks;
import java.time.Duration;
import java.util.List;

/**
 * A table that says, by an entry's time to live, how its expiry is handled.
 *
 * <pre>{@code
 * ExpiryTiers.of(List.of(new Tier(Duration.ofHours(1), Handling.NATIVE)), Handling.INDEXED)
 * }</pre>
 *
 * @param tiers the bounded tiers, in ascending order; at most 15
 * @param beyond the handling of TTLs above the last bound
 */
public record ExpiryTiers(List<Tier> tiers, Handling beyond) {

  /** What happens to an entry that falls into a tier. */
  public enum Handling {
    /** Redis's own TTL removes it. */
    NATIVE,
    /** Its TTL is raised to the tier's bound, once, at the write. Redis's own TTL removes it. */
    ROUNDED,
    /** It is listed in the tier's sorted set, which Rekindle sweeps. */
    INDEXED
  }

  /**
   * One row of the table.
   *
   * @param upTo the longest TTL in the tier
   * @param handling what happens to its entries
   */
  public record Tier(Duration upTo, Handling handling) {
    /** Checks that the bound is positive. */
    public Tier {
      Checks.millis("a tier's bound", upTo);
      requireNonNull(handling, "handling");
    }
  }

  /** Checks that the bounds ascend and that the open-ended tier is not rounded. */
  public ExpiryTiers {
    tiers = List.copyOf(tiers);
    Checks.argument(tiers.size() <= 15, "a table has at most 15 tiers, but got " + tiers.size());
    Checks.argument(
        requireNonNull(beyond, "beyond") != Handling.ROUNDED,
        "the last tier has no bound to round up to: make it NATIVE or INDEXED");
    for (int i = 1; i < tiers.size(); i++) {
      Duration lower = tiers.get(i - 1).upTo();
      Duration upper = tiers.get(i).upTo();
      Checks.argument(
          lower.toMillis() < upper.toMillis(),
          "tier bounds must ascend, but " + upper + " follows " + lower);
    }
  }

  /** Returns a table of your own. */
  public static ExpiryTiers of(List<Tier> tiers, Handling beyond) {
    return new ExpiryTiers(tiers, beyond);
  }

  /** Native TTLs throughout: the default for ordinary caches. */
  public static ExpiryTiers nativeOnly() {
    return standard(Handling.NATIVE, Handling.NATIVE, Handling.NATIVE);
  }

  /** Native up to 1 min, rounded up to 10 min and to 1 h, and indexed above that. */
  public static ExpiryTiers graded() {
    return standard(Handling.NATIVE, Handling.ROUNDED, Handling.INDEXED);
  }

  /** Every tier indexed: the table of {@link CacheBuilder#reliableExpiry()}. */
  public static ExpiryTiers indexed() {
    return standard(Handling.INDEXED, Handling.INDEXED, Handling.INDEXED);
  }

  private static ExpiryTiers standard(Handling minute, Handling hour, Handling longer) {
    return new ExpiryTiers(
        List.of(
            new Tier(Duration.ofMinutes(1), minute),
            new Tier(Duration.ofMinutes(10), hour),
            new Tier(Duration.ofHours(1), hour),
            new Tier(Duration.ofDays(1), longer),
            new Tier(Duration.ofDays(7), longer),
            new Tier(Duration.ofDays(30), longer)),
        longer);
  }
}
