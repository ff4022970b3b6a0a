package dev.rekindle.spring.internal.cache;

import dev.rekindle.CacheBuilder;
import dev.rekindle.CacheOptions;
import dev.rekindle.ExpiringCacheBuilder;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.spring.CacheSettings;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One cache's properties over the defaults, and the builder calls that they stand for. */
final class Settings {
  private static final Duration LOAD_TIMEOUT = Duration.ofSeconds(30);

  private final String path;
  private final @Nullable CacheSettings own;
  private final @Nullable CacheSettings defaults;

  Settings(String path, @Nullable CacheSettings own, @Nullable CacheSettings defaults) {
    this.path = path;
    this.own = own;
    this.defaults = defaults;
  }

  private <T> Property<T> get(String name, Function<CacheSettings, @Nullable T> field) {
    return new Property<T>(path + "." + name, own == null ? null : field.apply(own))
        .or(
            new Property<T>(
                "rekindle.defaults." + name, defaults == null ? null : field.apply(defaults)));
  }

  /** A cache that sets one of ttl and never-expire inherits neither. */
  private Settings lifetime() {
    boolean chosen = own != null && (own.ttl() != null || Boolean.TRUE.equals(own.neverExpire()));
    return chosen ? new Settings(path, own, null) : this;
  }

  Property<Integer> schemaVersion() {
    return get("schema-version", CacheSettings::schemaVersion);
  }

  Property<Duration> ttl() {
    return lifetime().get("ttl", CacheSettings::ttl);
  }

  Property<Boolean> neverExpire() {
    return lifetime().get("never-expire", CacheSettings::neverExpire);
  }

  Property<Duration> idleTimeout() {
    return get("idle-timeout", CacheSettings::idleTimeout);
  }

  /** Returns whether these properties leave a cache free to have an idle timeout. */
  boolean admitsIdleTimeout() {
    return idleTimeout().value() == null && !refreshAhead().isOn() && !revalidateEvery().isOn();
  }

  private Property<Double> refreshAhead() {
    return get("refresh-ahead", CacheSettings::refreshAhead);
  }

  private Property<Duration> revalidateEvery() {
    return get("revalidate-every", CacheSettings::revalidateEvery);
  }

  Property<Duration> cacheAbsent() {
    return get("cache-absent", CacheSettings::cacheAbsent);
  }

  private Property<Duration> visibilityTimeout() {
    return get("visibility-timeout", CacheSettings::visibilityTimeout);
  }

  <K, V> CacheBuilder<K, V> ordinary(CacheBuilder<K, V> builder) {
    visibilityTimeout().require(false, "only a cache from RekindleCaches.expiring delivers events");
    common(builder);
    forCopies(builder);
    return builder;
  }

  <K, V> ExpiringCacheBuilder<K, V> expiring(CacheBuilder<K, V> builder, CacheBuilder<?, ?> spare) {
    String reason = "a cache with reliable expiry holds data with exact deadlines, not copies";
    forCopies(spare).forEach(property -> property.require(false, reason));
    Property<CacheSettings.Tiers> tiers = get("tiers", CacheSettings::tiers);
    tiers.require(tiers.value() == CacheSettings.Tiers.INDEXED, reason);
    ExpiringCacheBuilder<K, V> expiring = builder.reliableExpiry();
    common(expiring);
    visibilityTimeout().ifSet(expiring::visibilityTimeout);
    return expiring;
  }

  private void common(CacheOptions<?, ?, ?> builder) {
    neverExpire().require(ttl().value() == null, "it contradicts " + ttl().name());
    ttl().ifSet(builder::ttl);
    idleTimeout().ifOn(builder::idleTimeout);
    neverExpire().ifOn(on -> builder.neverExpire());
    get("tiers", CacheSettings::tiers).ifSet(tiers -> builder.tiers(table(tiers)));
    schemaVersion().ifSet(builder::schemaVersion);
    get("max-value-size", CacheSettings::maxValueSize)
        .ifSet(size -> builder.maxValueBytes(Math.toIntExact(size.toBytes())));
    get("compress-above", CacheSettings::compressAbove)
        .ifSet(size -> builder.compressAbove(Math.toIntExact(size.toBytes())));
    get("lease-time", CacheSettings::leaseTime).ifSet(builder::leaseTime);
    get("load-timeout", CacheSettings::loadTimeout).ifSet(builder::loadTimeout);

    Property<Integer> bound = get("max-concurrent-loads", CacheSettings::maxConcurrentLoads);
    Property<Duration> wait = get("max-load-wait", CacheSettings::maxLoadWait);
    wait.require(bound.value() != null, "it needs " + bound.name());
    bound.ifOn(loads -> {
      builder.maxConcurrentLoads(loads);
      wait.ifSet(maxWait -> builder.maxConcurrentLoads(loads, maxWait));
    });
  }

  /** Applies the options that suit only a cache of copies, and returns them. */
  private List<Property<?>> forCopies(CacheBuilder<?, ?> builder) {
    Property<Duration> jitter = get("jitter", CacheSettings::jitter);
    jitter.ifSet(spread -> builder.noJitter());
    jitter.ifOn(builder::jitter);

    Property<Double> refresh = refreshAhead();
    refresh.require(
        !neverExpire().isOn(), "it contradicts " + neverExpire().name() + ": use revalidate-every");
    refresh.ifOn(builder::refreshAhead);

    Property<Duration> revalidate = revalidateEvery();
    Stream.of(refresh, revalidate)
        .forEach(it -> it.require(!idleTimeout().isOn(), "it contradicts " + idleTimeout().name()));
    revalidate.ifOn(builder::revalidateEvery);
    Property<Duration> stale = get("stale-while-revalidate", CacheSettings::staleWhileRevalidate);
    stale.ifOn(builder::staleWhileRevalidate);
    Property<Duration> ifError = get("stale-if-error", CacheSettings::staleIfError);
    ifError.ifOn(builder::staleIfError);
    Property<Long> near = get("near-cache", CacheSettings::nearCache);
    near.ifOn(builder::nearCache);
    Property<Duration> inOutage = get("near-cache-in-outage", CacheSettings::nearCacheInOutage);
    // As a default, it must not break the caches that have no near cache.
    near.ifOn(_ -> inOutage.ifOn(builder::nearCacheInOutage));
    cacheAbsent().ifOn(builder::cacheAbsent);
    get("fail-closed", CacheSettings::failClosed).ifOn(on -> builder.failClosed());
    return List.of(
        jitter,
        refresh,
        revalidate,
        stale,
        ifError,
        near,
        inOutage,
        cacheAbsent(),
        softTimeout(builder));
  }

  private Property<Duration> softTimeout(CacheBuilder<?, ?> builder) {
    Property<Duration> soft = get("soft-timeout", CacheSettings::softTimeout);
    Property<Duration> maxAge = get("soft-timeout-max-age", CacheSettings::softTimeoutMaxAge);
    Property<Duration> hard = get("load-timeout", CacheSettings::loadTimeout);
    maxAge.require(soft.value() != null, "it needs " + soft.name());
    soft.require(maxAge.value() != null, "it needs " + maxAge.name());
    soft.ifOn(timeout -> {
      soft.require(
          timeout.compareTo(hard.orElse(LOAD_TIMEOUT)) < 0,
          "it must be shorter than " + hard.name());
      // One value at a time, so that the right property is blamed.
      builder.softTimeout(timeout, timeout);
      maxAge.ifSet(age -> builder.softTimeout(timeout, age));
    });
    return soft;
  }

  private static ExpiryTiers table(CacheSettings.Tiers tiers) {
    return switch (tiers) {
      case NATIVE_ONLY -> ExpiryTiers.nativeOnly();
      case GRADED -> ExpiryTiers.graded();
      case INDEXED -> ExpiryTiers.indexed();
    };
  }
}
