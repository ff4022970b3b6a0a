package dev.rekindle;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What Redis held for one key at one moment, without the value. Times are by Redis's clock. */
public interface EntryReport {

  /** What a key holds. */
  enum State {
    /** A value before its deadline. */
    FRESH,
    /** A value past its deadline, which only a cache with stale answers serves. */
    STALE,
    /** A value of an {@link ExpiringCache} past its deadline, whose event nobody has taken yet. */
    DUE,
    /** No value yet: some instance is loading it. */
    LOADING,
    /** The source's lack of a value, remembered by {@link CacheBuilder#cacheAbsent}. */
    KNOWN_ABSENT,
    /** Nothing. An entry whose expiry event is being handled, or is parked, has left its key. */
    ABSENT,
    /** Something that this cache did not write, or whose value this instance cannot decode. */
    UNREADABLE
  }

  State state();

  /** Returns whether some instance is loading the key, which for a value is a refresh. */
  boolean isLoading();

  /** Returns the key's whole name in Redis. */
  String redisKey();

  /** Returns how long ago the entry was written, if there is one. */
  Optional<Duration> age();

  /** Returns the entry's deadline, unless there is no entry or it never expires. */
  Optional<Instant> deadline();

  /** Returns how the entry's {@linkplain ExpiryTiers tier} handles expiry, if it has a deadline. */
  Optional<ExpiryTiers.Handling> tier();

  /** Returns the size of the stored value, after compression, or zero without one. */
  int bytes();

  List<String> tags();
}
