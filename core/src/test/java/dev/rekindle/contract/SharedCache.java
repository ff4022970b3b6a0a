package dev.rekindle.contract;

import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import java.time.Duration;
import java.util.function.ToLongFunction;

/** One cache as two instances and Redis see it. */
public record SharedCache(
    ReactiveCache<String, String> here, ReactiveCache<String, String> there, Keyspace redis) {

  /** Stores a value as if that had been done some time ago. */
  public void putAged(String key, String value, Duration age) {
    await(here.put(key, value));
    redis.age(key, age);
  }

  /** Waits until Redis holds this value, or none for null, and both instances see that. */
  public void awaitValue(String key, String value) {
    eventually(() -> {
      assertThat(await(here.get(key))).isEqualTo(value);
      assertThat(await(there.get(key))).isEqualTo(value);
    });
  }

  /** Reads a key until the first instance's near cache answers. */
  public void awaitNearHit(String key) {
    eventually(() -> {
      long before = here.stats().nearHits();
      await(here.get(key));
      assertThat(here.stats().nearHits()).as("near hits").isGreaterThan(before);
    });
  }

  public static void awaitCount(
      ReactiveCache<?, ?> cache, ToLongFunction<CacheStats> counter, long atLeast) {
    eventually(() ->
        assertThat(counter.applyAsLong(cache.stats()))
            .as("a counter of %s", cache.stats())
            .isGreaterThanOrEqualTo(atLeast));
  }
}
