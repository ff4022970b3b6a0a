package dev.rekindle.micrometer;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ExpiryStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The meters of an expiring cache's consumer groups. Those of a retired group stay. */
final class ExpiryMeters {
  private static final Duration SAMPLE_PERIOD = Duration.ofSeconds(5);

  private final ExpiringCache<?, ?> cache;
  private final MeterRegistry registry;
  private final Tags cacheTags;
  private final Consumer<Meter> registered;
  private final Map<String, Optional<ExpiryStats>> samples = new ConcurrentHashMap<>();

  ExpiryMeters(
      ExpiringCache<?, ?> cache,
      MeterRegistry registry,
      Tags cacheTags,
      Consumer<Meter> registered) {
    this.cache = cache;
    this.registry = registry;
    this.cacheTags = cacheTags;
    this.registered = registered;
    register(ExpiryGroup.DEFAULT);
  }

  /** Finds the groups, and samples their work, until it is cancelled. */
  Mono<Void> keepCurrent() {
    return Flux.interval(Duration.ZERO, SAMPLE_PERIOD)
        .onBackpressureDrop()
        .concatMap(
            _ ->
                cache
                    .admin()
                    .groups()
                    .onErrorComplete()
                    .doOnNext(this::register)
                    .thenMany(Flux.fromIterable(samples.keySet()))
                    .flatMap(this::sample),
            0)
        .then();
  }

  private Mono<?> sample(String group) {
    return cache
        .group(group)
        .expiryStats()
        .singleOptional()
        .onErrorReturn(Optional.empty())
        .doOnNext(stats -> samples.put(group, stats));
  }

  private void register(String group) {
    if (samples.putIfAbsent(group, Optional.empty()) != null) {
      return;
    }
    registered.accept(
        FunctionCounter.builder(
                "rekindle.expiry.events", cache, it -> it.admin().expirations(group))
            .description("Expiry events delivered")
            .tags(tagsOf(group))
            .register(registry));
    time(
        group,
        "lag",
        "How late the latest event was",
        () -> cache.admin().sweepLag(group).toMillis());
    time(
        group,
        "oldest",
        "How long the oldest unclaimed event has been due",
        sampled(group, stats -> (double) stats.oldestDueAge().toMillis()));
    gauge(group, "backlog", "Due events that nobody holds", ExpiryStats::backlog);
    gauge(group, "pending", "Events held or awaiting a retry", ExpiryStats::pending);
    gauge(group, "dead.letters", "Parked events", ExpiryStats::deadLetters);
  }

  /** An unknown backlog must not look like an empty one. */
  private Supplier<Number> sampled(String group, ToDoubleFunction<ExpiryStats> figure) {
    return () ->
        samples.getOrDefault(group, Optional.empty()).map(figure::applyAsDouble).orElse(Double.NaN);
  }

  private void gauge(String group, String name, String text, ToDoubleFunction<ExpiryStats> figure) {
    registered.accept(
        Gauge.builder("rekindle.expiry." + name, sampled(group, figure))
            .description(text)
            .tags(tagsOf(group))
            .register(registry));
  }

  private void time(String group, String name, String text, Supplier<Number> millis) {
    registered.accept(
        TimeGauge.builder("rekindle.expiry." + name, millis, TimeUnit.MILLISECONDS)
            .description(text)
            .tags(tagsOf(group))
            .register(registry));
  }

  private Tags tagsOf(String group) {
    return cacheTags.and("group", group);
  }
}
