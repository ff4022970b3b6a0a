package dev.rekindle.internal.policy;

/**
 * Decides when an entry is refreshed, and how long past its deadline it may be served. Times are in
 * milliseconds; zero turns a rule off.
 */
public record Freshness(
    double refreshFraction,
    long revalidateAfter,
    long staleWhileRevalidate,
    long staleIfError,
    long staleIfSlow) {
  public static final double LAST_THIRD = 1.0 / 3;

  public static Freshness of(CacheSpec<?, ?> spec) {
    return new Freshness(
        spec.refreshFraction,
        spec.revalidateMillis,
        spec.staleWhileRevalidateMillis,
        spec.staleIfErrorMillis,
        spec.staleIfSlowMillis);
  }

  /** Returns the time from which a read starts a refresh. */
  public long refreshAt(long written, long lifetime) {
    return refreshAt(written, lifetime, refreshFraction);
  }

  private long refreshAt(long written, long lifetime, double fraction) {
    long age = lifetime - (long) (lifetime * fraction);
    return written + (revalidateAfter == 0 ? age : Math.min(age, revalidateAfter));
  }

  /** Returns the time from which a key that is kept warm is refreshed. */
  public long warmAt(long written, long lifetime) {
    return refreshAt(written, lifetime, refreshFraction == 0 ? LAST_THIRD : refreshFraction);
  }

  /** Returns how long past its deadline a value may be served, given how its load is going. */
  public long staleFor(boolean failed, boolean slow) {
    return Math.max(
        staleWhileRevalidate, Math.max(failed ? staleIfError : 0, slow ? staleIfSlow : 0));
  }

  /** Returns how long past its deadline Redis must keep a value. */
  public long retention() {
    return staleFor(true, true);
  }
}
