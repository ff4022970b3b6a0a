package dev.rekindle.internal.support;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the writer of one entry asks for beyond its cache's options.
 *
 * @param ttl replaces the cache's TTL, and bounds how long an empty result is remembered
 * @param tags are added to those that the cache derives, and are carried by an empty result too
 */
public record EntryTerms(@Nullable Duration ttl, List<String> tags) {
  public static final EntryTerms NONE = new EntryTerms(null, List.of());

  /** A loader whose results have terms. */
  public interface Loader {
    /** Returns whether any result may have terms, which a revalidator could not give it. */
    boolean hasTerms();

    /** Returns the terms of the key's latest result. It is quick, and never throws. */
    EntryTerms termsOf(Object key);
  }
}
