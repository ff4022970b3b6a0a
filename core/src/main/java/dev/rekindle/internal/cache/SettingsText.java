package dev.rekindle.internal.cache;

import static java.util.stream.Collectors.joining;

import dev.rekindle.ExpiryTiers;
import dev.rekindle.internal.policy.CacheSpec;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** Describes a cache's options. Those that are off are left out. */
final class SettingsText {
  private final Map<String, String> all = new TreeMap<>();

  private SettingsText() {}

  static Map<String, String> of(CacheSpec<?, ?> spec) {
    SettingsText text = new SettingsText();
    text.add("ttl", spec.ttl != null, spec.ttlText);
    text.add("neverExpire", spec.neverExpire, true);
    text.time("idleTimeout", spec.idleMillis);
    text.add("jitter", spec.ttl != null && !spec.contents.hasEvents(), spec.jitterText);
    text.add("tiers", true, describe(spec.tiers()));
    text.add("refreshAhead", spec.refreshFraction > 0, spec.refreshFraction);
    text.time("revalidateEvery", spec.revalidateMillis);
    text.add("revalidator", spec.revalidator != null, true);
    text.time("staleWhileRevalidate", spec.staleWhileRevalidateMillis);
    text.time("staleIfError", spec.staleIfErrorMillis);
    text.time("softTimeout", spec.softTimeoutMillis);
    text.time("cacheAbsent", spec.absentMillis);
    text.add("nearCache", spec.nearWeigher != null, spec.nearMaxWeight);
    text.time("nearCacheInOutage", spec.nearOutageMillis);
    text.add("tags", spec.tags != null, true);
    text.add("maxConcurrentLoads", spec.maxConcurrentLoads > 0, spec.maxConcurrentLoads);
    text.time("loadTimeout", spec.loadTimeoutMillis);
    text.time("leaseTime", spec.leaseMillis);
    text.add("failClosed", spec.failClosed, true);
    text.add("schemaVersion", true, spec.schemaVersion);
    text.add("compressAbove", spec.compressAbove < Integer.MAX_VALUE, spec.compressAbove);
    text.add("maxValueBytes", true, spec.maxValueBytes);
    text.add("reliableExpiry", spec.contents.hasEvents(), true);
    text.time("visibilityTimeout", spec.contents.hasEvents() ? spec.visibilityMillis : 0);
    return Collections.unmodifiableMap(text.all);
  }

  private static String describe(ExpiryTiers table) {
    return table.tiers().stream().allMatch(tier -> tier.handling() == table.beyond())
        ? table.beyond().name()
        : table.tiers().stream()
            .map(tier -> tier.handling() + " up to " + tier.upTo())
            .collect(joining(", ", "", ", then " + table.beyond()));
  }

  private void add(String option, boolean on, Object value) {
    if (on) {
      all.put(option, value.toString());
    }
  }

  private void time(String option, long millis) {
    add(option, millis > 0, Duration.ofMillis(millis));
  }
}
