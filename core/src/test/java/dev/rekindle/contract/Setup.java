package dev.rekindle.contract;

import static dev.rekindle.contract.Option.CACHE_ABSENT;
import static dev.rekindle.contract.Option.GRADED_TIERS;
import static dev.rekindle.contract.Option.LOAD_BOUND;
import static dev.rekindle.contract.Option.NEAR_CACHE;
import static dev.rekindle.contract.Option.NEVER_EXPIRE;
import static dev.rekindle.contract.Option.REFRESH;
import static dev.rekindle.contract.Option.RELIABLE_EXPIRY;
import static dev.rekindle.contract.Option.SCHEDULER;
import static dev.rekindle.contract.Option.STALE_IF_ERROR_OR_SLOW;
import static dev.rekindle.contract.Option.STALE_WHILE_REVALIDATE;
import static dev.rekindle.contract.Option.TAGS;
import static dev.rekindle.contract.Waits.PATIENCE;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import reactor.core.scheduler.Schedulers;

/** One cell of the contract's matrix: a topology and a combination of options. */
record Setup(String topology, Fleet fleet, Set<Option> options) {
  /** The tag of every entry, where tags are on. */
  static final String TAG = "all";

  static final Duration STALE_WINDOW = Duration.ofHours(1);

  /**
   * Returns none, all, two with reliable expiry, and five more in which every two options of an
   * ordinary cache meet and each is also on without the other. For those five, each option takes
   * its own three of them: two such triples always overlap, and neither contains the other.
   */
  static List<Set<Option>> combinations() {
    List<Option> ordinary = List.copyOf(EnumSet.complementOf(EnumSet.of(RELIABLE_EXPIRY)));
    int[] triples = IntStream.range(0, 32).filter(rows -> Integer.bitCount(rows) == 3).toArray();
    List<Set<Option>> combinations = new ArrayList<>();
    combinations.add(EnumSet.noneOf(Option.class));
    combinations.add(EnumSet.copyOf(ordinary));
    combinations.add(EnumSet.of(RELIABLE_EXPIRY));
    combinations.add(EnumSet.of(RELIABLE_EXPIRY, TAGS, LOAD_BOUND, SCHEDULER));
    for (int row = 0; row < 5; row++) {
      Set<Option> options = EnumSet.noneOf(Option.class);
      for (int i = 0; i < ordinary.size(); i++) {
        if (((triples[i] >> row) & 1) == 1) {
          options.add(ordinary.get(i));
        }
      }
      combinations.add(options);
    }
    return combinations;
  }

  boolean has(Option option) {
    return options.contains(option);
  }

  SharedCache cache() {
    return cache(builder -> builder);
  }

  SharedCache cache(UnaryOperator<CacheBuilder<String, String>> overrides) {
    return fleet.build(builder -> build(overrides.apply(builder)));
  }

  private ReactiveCache<String, String> build(CacheBuilder<String, String> builder) {
    if (!has(NEVER_EXPIRE)) {
      builder.ttl(Fleet.TTL);
    }
    options.forEach(option -> turnOn(option, builder));
    return has(RELIABLE_EXPIRY) ? builder.reliableExpiry().build() : builder.build();
  }

  private void turnOn(Option option, CacheBuilder<String, String> builder) {
    switch (option) {
      case NEAR_CACHE -> builder.nearCache(1_000);
      case TAGS -> builder.tags((key, value) -> List.of(TAG, "key " + key));
      case GRADED_TIERS -> builder.tiers(ExpiryTiers.graded());
      case REFRESH -> {
        if (has(NEVER_EXPIRE)) {
          builder.revalidateEvery(Fleet.TTL.multipliedBy(2).dividedBy(3));
        } else {
          builder.refreshAhead();
        }
      }
      case STALE_WHILE_REVALIDATE -> builder.staleWhileRevalidate(STALE_WINDOW);
      case STALE_IF_ERROR_OR_SLOW ->
          builder.staleIfError(STALE_WINDOW).softTimeout(Duration.ofMillis(50), STALE_WINDOW);
      case CACHE_ABSENT -> builder.cacheAbsent(Duration.ofMinutes(1));
      case LOAD_BOUND -> builder.maxConcurrentLoads(4, PATIENCE);
      case SCHEDULER -> builder.emitOn(Schedulers.parallel());
      case NEVER_EXPIRE -> builder.neverExpire();
      case RELIABLE_EXPIRY -> {}
    }
  }

  @Override
  public String toString() {
    return topology + " " + options;
  }
}
