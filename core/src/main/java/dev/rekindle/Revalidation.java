package dev.rekindle;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A revalidator's answer about a cached value.
 *
 * @param <V> the value type
 * @see CacheBuilder#revalidator
 */
public final class Revalidation<V> {
  private final boolean unchanged;
  private final @Nullable V replacement;

  private Revalidation(boolean unchanged, @Nullable V replacement) {
    this.unchanged = unchanged;
    this.replacement = replacement;
  }

  /** The value is still right: only its deadline is extended. */
  public static <V> Revalidation<V> unchanged() {
    return new Revalidation<>(true, null);
  }

  /** The value is replaced. */
  public static <V> Revalidation<V> changed(V value) {
    return new Revalidation<>(false, requireNonNull(value, "value"));
  }

  /** The source has no value any more: the same as an empty load. */
  public static <V> Revalidation<V> gone() {
    return new Revalidation<>(false, null);
  }

  /** Returns whether this is {@link #unchanged()}. */
  public boolean isUnchanged() {
    return unchanged;
  }

  /** Returns the value given to {@link #changed}, or null. */
  public @Nullable V replacement() {
    return replacement;
  }
}
