package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.EncodedEntry;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.ValueCopies;
import dev.rekindle.internal.support.EntryTerms;
import org.jspecify.annotations.Nullable;

/** Turns what a loader returned into an entry. It runs user code, so it is not for the loop. */
record ResultEncoder<K, V>(Encoding<K, V> encoding) {
  /** Long enough for the slowest poll of a waiting instance to find it. */
  private static final long EMPTY_MARKER_MILLIS = 2_000;

  LoadResult<V> encode(KeyLoader<K, V> loader, @Nullable V value) {
    EntryTerms terms =
        loader.function() instanceof EntryTerms.Loader own
            ? own.termsOf(loader.key())
            : EntryTerms.NONE;
    if (value == null) {
      EncodedEntry absence = encoding.absence(terms);
      EncodedEntry nothing = absence != null ? absence : EncodedEntry.empty(EMPTY_MARKER_MILLIS);
      return new LoadResult<>(null, nothing, null);
    }
    EncodedEntry encoded = encoding.entryIfStorable(loader.key(), value, terms);
    return new LoadResult<>(
        value, encoded, encoded == null ? null : ValueCopies.of(encoding, encoded));
  }
}
