package dev.rekindle.internal.policy;

import dev.rekindle.ExpiryTiers;
import dev.rekindle.internal.support.Checks;
import java.util.ArrayList;
import java.util.List;

/**
 * The lifetimes, in milliseconds, that one tier takes.
 *
 * @param floor exclusive; nothing filed in the tier from now on is due sooner than this
 * @param bound inclusive; {@link #OPEN} for the last tier
 */
public record TierBand(long floor, long bound) {
  /** Above every TTL, and below the lifetime of an entry that never expires. */
  public static final long OPEN = 1L << 47;

  public static List<TierBand> indexed(ExpiryTiers table) {
    return handled(table, ExpiryTiers.Handling.INDEXED);
  }

  public static List<TierBand> rounded(ExpiryTiers table) {
    return handled(table, ExpiryTiers.Handling.ROUNDED);
  }

  public static ExpiryTiers.Handling handlingOf(ExpiryTiers table, long lifetime) {
    return table.tiers().stream()
        .filter(tier -> lifetime <= tier.upTo().toMillis())
        .map(ExpiryTiers.Tier::handling)
        .findFirst()
        .orElse(table.beyond());
  }

  private static List<TierBand> handled(ExpiryTiers table, ExpiryTiers.Handling handling) {
    List<TierBand> bands = new ArrayList<>();
    long floor = 0;
    for (ExpiryTiers.Tier tier : table.tiers()) {
      long bound = Checks.millis("a tier's bound", tier.upTo());
      if (tier.handling() == handling) {
        bands.add(new TierBand(floor, bound));
      }
      floor = bound;
    }
    if (table.beyond() == handling) {
      bands.add(new TierBand(floor, OPEN));
    }
    return List.copyOf(bands);
  }

  public boolean takes(long lifetime) {
    return lifetime > floor && lifetime <= bound;
  }
}
