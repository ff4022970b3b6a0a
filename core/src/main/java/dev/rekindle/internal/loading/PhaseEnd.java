package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.Reading;
import org.jspecify.annotations.Nullable;

/**
 * How a phase of a load ended. An {@link Outcome} ends the load; the rest lead to another phase.
 */
sealed interface PhaseEnd<V> {
  /**
   * This instance holds the lease.
   *
   * @param overSameEntry whether the key still holds the entry that is to be replaced
   */
  record Leased<V>(long token, long sentAt, boolean overSameEntry) implements PhaseEnd<V> {}

  /** The key holds something. It is not given if it was too large to be sent unasked. */
  record Occupied<V>(@Nullable Reading reading) implements PhaseEnd<V> {}

  /** It is time to ask for the lease again. */
  record AskAgain<V>() implements PhaseEnd<V> {}

  /** The lease was lost while its loader runs. */
  record Overtaken<V>(LoaderRun<V> run) implements PhaseEnd<V> {}

  /** What a load tells a caller that leaves it. */
  sealed interface Outcome<V> extends PhaseEnd<V> {}

  /** Redis holds an answer. */
  record Found<V>(StoredAnswer<V> answer) implements Outcome<V> {}

  /**
   * The loader returned.
   *
   * @param lease the token that the result was stored under, or zero
   * @param unstored why Redis did not take the result, if it failed
   */
  record Loaded<V>(
      LoadResult<V> result,
      long validForCallersBefore,
      long lease,
      @Nullable RuntimeException unstored)
      implements Outcome<V> {}

  /** The loader failed, or took too long. A caller that came too late for that tries again. */
  record LoadFailed<V>(Throwable error, long validForCallersBefore) implements Outcome<V> {}

  /** Redis failed before the loader was called, or the cache was closed. */
  record RedisFailed<V>(RuntimeException failure) implements Outcome<V> {}

  /** Loads on other instances keep failing, so the caller should wait for no more of them. */
  record OthersFailed<V>() implements Outcome<V> {}

  /** This load has nothing for the caller, which should read the key again. */
  record Dismissed<V>() implements Outcome<V> {}
}
