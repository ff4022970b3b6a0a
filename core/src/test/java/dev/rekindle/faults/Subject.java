package dev.rekindle.faults;

import static java.time.Duration.ofMillis;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * The caches under test. Workers build them from these settings, and the checker judges by them.
 */
enum Subject {
  PLAIN(256, 600),
  NEAR(256, 6000),
  /** Refreshes ahead, serves stale copies and has tags. */
  REFRESHED(256, 600),
  /** Some workers build it without tags, or with other tiers, as in a rolling deploy. */
  MIXED(256, 600),
  EXPIRING(4096, 300),
  /** Expiring, with this idle timeout, and changed only by atomic updates. */
  SESSIONS(1024, 400);

  static final int TAGS = 8;
  static final Duration LEASE = Duration.ofSeconds(2);
  static final Duration VISIBILITY = Duration.ofSeconds(1);

  private static final ExpiryTiers ONE_TIER =
      ExpiryTiers.of(List.of(), ExpiryTiers.Handling.INDEXED);
  private static final Duration STALE = ofMillis(200);
  private static final Duration PUSH_DELAY = Duration.ofSeconds(2);

  final int keys;
  private final int ttlMillis;

  Subject(int keys, int ttlMillis) {
    this.keys = keys;
    this.ttlMillis = ttlMillis;
  }

  static String tagOf(int key) {
    return "tag" + key % TAGS;
  }

  Duration ttl() {
    return ofMillis(ttlMillis);
  }

  ReactiveCache<Integer, Integer> build(Rekindle rekindle, int worker) {
    CacheBuilder<Integer, Integer> builder =
        rekindle.cache(cacheName(), Integer.class, Integer.class).ttl(ttl()).leaseTime(LEASE);
    return switch (this) {
      case PLAIN -> builder.build();
      case NEAR -> builder.nearCache(keys).build();
      case REFRESHED ->
          builder
              .refreshAhead()
              .staleWhileRevalidate(STALE)
              .tags((key, value) -> List.of(tagOf(key)))
              .build();
      case MIXED ->
          hasTagsOn(worker)
              ? builder.tags((key, value) -> List.of(tagOf(key))).build()
              : builder.tiers(worker % 2 == 0 ? ExpiryTiers.nativeOnly() : ONE_TIER).build();
      case EXPIRING ->
          builder
              .tiers(worker % 3 == 1 ? ONE_TIER : ExpiryTiers.indexed())
              .reliableExpiry()
              .visibilityTimeout(VISIBILITY)
              .build();
      case SESSIONS ->
          builder
              .ttl(Duration.ofDays(1))
              .idleTimeout(ttl())
              .reliableExpiry()
              .visibilityTimeout(VISIBILITY)
              .build();
    };
  }

  boolean hasEvents() {
    return this == EXPIRING || this == SESSIONS;
  }

  boolean hasTagsOn(int worker) {
    return this == REFRESHED || (this == MIXED && worker % 3 != 2);
  }

  String cacheName() {
    return name().toLowerCase(Locale.ROOT);
  }

  /**
   * The time after a load in which jitter cannot call for another. A refresh has no such bound: it
   * may come early by however long the client's last look at Redis's clock took.
   */
  long freshNanos() {
    return this == REFRESHED ? 0 : ttl().toNanos() * 9 / 10;
  }

  /** How long past its deadline a value may be served. */
  long staleNanos() {
    return this == REFRESHED ? STALE.toNanos() : 0;
  }

  /** How long another instance's write may take to be seen. */
  long lagNanos() {
    return this == NEAR ? PUSH_DELAY.toNanos() : 0;
  }
}
