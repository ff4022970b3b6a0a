package dev.rekindle.contract;

/** What a cache can have on or off while the promises still hold. */
enum Option {
  NEAR_CACHE,
  TAGS,
  GRADED_TIERS,
  REFRESH,
  STALE_WHILE_REVALIDATE,
  STALE_IF_ERROR_OR_SLOW,
  CACHE_ABSENT,
  LOAD_BOUND,
  SCHEDULER,
  NEVER_EXPIRE,
  RELIABLE_EXPIRY
}
