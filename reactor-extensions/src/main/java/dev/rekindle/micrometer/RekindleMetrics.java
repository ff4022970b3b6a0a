package dev.rekindle.micrometer;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Rekindle;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/**
 * Meters for every cache of a {@link Rekindle}, also those built later. Meters read the counters
 * that are always kept, so they add nothing to a read, and reading them never waits for Redis. Each
 * {@code ExpiringCache} is asked for its backlog every 5 s until it is released, which also removes
 * a cache's meters.
 */
public final class RekindleMetrics implements MeterBinder {
  private final Rekindle rekindle;

  /** Creates the binder. */
  public RekindleMetrics(Rekindle rekindle) {
    this.rekindle = requireNonNull(rekindle, "rekindle");
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("rekindle.breaker.open", () -> rekindle.isAvailable() ? 0 : 1)
        .description("1 while a primary counts as down")
        .register(registry);
    rekindle
        .caches()
        .flatMap(cache -> new CacheMeters(cache, registry).untilReleased(), Integer.MAX_VALUE)
        .subscribe();
  }
}
