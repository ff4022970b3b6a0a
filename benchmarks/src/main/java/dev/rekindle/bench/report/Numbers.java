package dev.rekindle.bench.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;

/** Writes figures the same way in every locale. */
public final class Numbers {
  private Numbers() {}

  /** Whole numbers are counts, and stay exact. The rest get three significant digits. */
  public static String format(double value) {
    if (value == Math.rint(value)) {
      return String.format(Locale.ROOT, "%,d", (long) value);
    }
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }

  /** Rounds down, so that a ratio just short of its target never looks as if it met it. */
  static String ratio(double value) {
    return BigDecimal.valueOf(value).setScale(value < 10 ? 2 : 1, RoundingMode.DOWN) + "x";
  }
}
