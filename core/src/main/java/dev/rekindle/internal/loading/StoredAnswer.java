package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.near.NearEntry;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.storage.ValueCopies;
import dev.rekindle.internal.transport.Session;
import org.jspecify.annotations.Nullable;

/** What was read from Redis, on its way to the callers who may take it. For the loop only. */
final class StoredAnswer<V> {
  /** Puts a value into the near cache, or null for a known absence. It runs user code. */
  interface NearFill<V> {
    void fill(@Nullable V value);

    /** Called instead if the value could not be decoded. */
    void skip();
  }

  final Reading reading;

  /** Null unless the key holds a value. */
  final @Nullable ValueCopies<V> copies;

  private final @Nullable Session session;
  private NearCache<?, V>.@Nullable Placeholder placeholder;

  /** Creates an answer that fills no near cache. */
  StoredAnswer(Reading reading, Encoding<?, V> encoding) {
    this(reading, encoding, true, null, null);
  }

  StoredAnswer(
      Reading reading,
      Encoding<?, V> encoding,
      boolean manyCallers,
      NearCache<?, V>.@Nullable Placeholder placeholder,
      @Nullable Session session) {
    Entry entry = reading.entry();
    this.reading = reading;
    this.copies =
        entry != null && entry.kind() == Entry.Kind.VALUE
            ? ValueCopies.of(encoding, entry, manyCallers || placeholder != null)
            : null;
    this.placeholder = placeholder;
    this.session = session;
  }

  /** Gives the first caller that is served the task of filling the near cache; later ones null. */
  @Nullable NearFill<V> takeNearFill(EntryJudge judge) {
    NearCache<?, V>.Placeholder taken = placeholder;
    Entry entry = reading.entry();
    if (taken == null
        || entry == null
        || entry.kind() == Entry.Kind.EMPTY
        || reading.now() >= entry.deadline()) {
      return null;
    }
    placeholder = null;
    NearEntry.Validity validity =
        new NearEntry.Validity(
            entry.deadline(),
            Math.min(entry.deadline(), entry.extendAt()),
            judge.quietUntil(entry),
            requireNonNull(session));
    return new NearFill<>() {
      @Override
      public void fill(@Nullable V value) {
        taken.fill(copies, validity, value);
      }

      @Override
      public void skip() {
        taken.release();
      }
    };
  }

  void releaseUnusedPlaceholder() {
    if (placeholder != null) {
      placeholder.release();
      placeholder = null;
    }
  }
}
