package dev.rekindle.internal.storage;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives each taker of one stored value an object that no other taker can change. It runs the codec,
 * so it is not for the loop. Thread-safe.
 */
public final class ValueCopies<V> {
  private final Encoding<?, V> encoding;
  private final boolean manyTakers;
  private volatile @Nullable Supplier<@Nullable V> decoder;
  private volatile @Nullable V shared;

  private ValueCopies(Encoding<?, V> encoding, Supplier<@Nullable V> decoder, boolean manyTakers) {
    this.encoding = encoding;
    this.decoder = decoder;
    this.manyTakers = manyTakers;
  }

  /** Returns the copies of what was read. For a single taker, none is checked for sharing. */
  public static <V> ValueCopies<V> of(Encoding<?, V> encoding, Entry entry, boolean manyTakers) {
    return new ValueCopies<>(encoding, () -> encoding.decode(entry), manyTakers);
  }

  /** Returns the copies of what was just loaded. */
  public static <V> ValueCopies<V> of(Encoding<?, V> encoding, EncodedEntry encoded) {
    return new ValueCopies<>(encoding, () -> encoding.copy(encoded), true);
  }

  /** Returns the object that all takers get, if the first has shown that there is one. */
  public @Nullable V shared() {
    return shared;
  }

  /** Returns an object for one taker, or null if the bytes cannot be decoded. */
  public @Nullable V take() {
    Supplier<@Nullable V> bytes = decoder;
    if (bytes == null) {
      return shared;
    }
    V value = bytes.get();
    if (manyTakers && (value == null || encoding.isShareable(value))) {
      shared = value;
      decoder = null;
    }
    return value;
  }
}
