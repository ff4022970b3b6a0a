package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.EncodedEntry;
import dev.rekindle.internal.storage.ValueCopies;
import org.jspecify.annotations.Nullable;

/**
 * What a loader returned.
 *
 * @param value the loader's own object, or null if it was empty
 * @param encoded what to store, or null if the value cannot be kept or is not to be shared
 * @param copies the value for other callers, or null if there is none for them
 */
record LoadResult<V>(
    @Nullable V value, @Nullable EncodedEntry encoded, @Nullable ValueCopies<V> copies) {}
