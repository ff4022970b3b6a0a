package dev.rekindle.micrometer;

import dev.rekindle.CacheStats;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import reactor.core.publisher.Mono;

/** The meters of one cache. */
final class CacheMeters {
  private final ReactiveCache<?, ?> cache;
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> meters = new CopyOnWriteArrayList<>();

  CacheMeters(ReactiveCache<?, ?> cache, MeterRegistry registry) {
    this.cache = cache;
    this.registry = registry;
    // The keys that Spring Boot gives cache meters: Prometheus wants one set of keys per name.
    this.tags = Tags.of("cache", cache.name(), "name", cache.name(), "cache.manager", "rekindle");
  }

  /** Registers the meters, keeps them current, and removes them when the cache is released. */
  Mono<Void> untilReleased() {
    return register()
        .then(Mono.<Void>never())
        .takeUntilOther(cache.onRelease())
        .doOnTerminate(() -> meters.forEach(registry::remove));
  }

  private Mono<Void> register() {
    count("cache.gets", "Reads", CacheStats::hits, "result", "hit");
    count("cache.gets", "Reads", CacheStats::misses, "result", "miss");
    count("cache.puts", "Values put", CacheStats::puts);
    count("cache.removals", "Keys invalidated or removed", CacheStats::invalidations);
    count("cache.load", "Loader calls", CacheStats::loads, "result", "success");
    count("cache.load", "Loader calls", CacheStats::loadFailures, "result", "failure");
    time("cache.load.duration", "Time in loaders", () -> cache.stats().totalLoadTime().toMillis());
    count("rekindle.near.hits", "Hits answered in the JVM", CacheStats::nearHits);
    count("rekindle.coalesced", "Misses that joined a local load", CacheStats::coalesced);
    count("rekindle.lease.waits", "Waits for another instance's load", CacheStats::leaseWaits);
    count("rekindle.commits.refused", "Loads that were overtaken", CacheStats::refusedCommits);
    count("rekindle.refreshes", "Background refreshes", CacheStats::refreshes);
    count("rekindle.stale.answers", "Values served past their deadline", CacheStats::staleAnswers);
    count("rekindle.unreadable", "Foreign or undecodable entries met", CacheStats::unreadable);
    count("rekindle.unstorable", "Loaded values that could not be cached", CacheStats::unstorable);
    count("rekindle.fallbacks", "Reads answered without Redis", CacheStats::fallbacks);
    return cache instanceof ExpiringCache<?, ?> expiring
        ? new ExpiryMeters(expiring, registry, tags, meters::add).keepCurrent()
        : Mono.empty();
  }

  private void count(String name, String text, ToDoubleFunction<CacheStats> figure, String... tag) {
    meters.add(
        FunctionCounter.builder(name, cache, counted -> figure.applyAsDouble(counted.stats()))
            .description(text)
            .tags(tags.and(tag))
            .register(registry));
  }

  private void time(String name, String text, Supplier<Number> millis) {
    meters.add(
        TimeGauge.builder(name, millis, TimeUnit.MILLISECONDS)
            .description(text)
            .tags(tags)
            .register(registry));
  }
}
