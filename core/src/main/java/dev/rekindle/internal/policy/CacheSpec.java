package dev.rekindle.internal.policy;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Codec;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.KeyCodec;
import dev.rekindle.Revalidation;
import dev.rekindle.internal.support.Checks;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * A cache's settings as its builder collects them, with their defaults. Each part of a cache copies
 * what it needs when it is built. Zero turns an optional duration or bound off.
 */
public final class CacheSpec<K, V> {
  /** How to read the values of another schema version. */
  public record Upgrade<O, V>(Codec<O> codec, Function<? super O, ? extends V> conversion) {}

  public final String name;
  public final Supplier<KeyCodec<K>> keyCodec;
  public final Codec<V> codec;

  /** The options in use that suit only a cache of copies. */
  public final Set<String> copyOptions = new LinkedHashSet<>();

  public @Nullable ToLongBiFunction<K, V> ttl;
  public String ttlText = "";
  public boolean neverExpire;
  public long idleMillis;
  public Contents contents = Contents.COPIES;
  public @Nullable ExpiryTiers tiers;
  public Jitter jitter = Jitter.SHORTEN;
  public String jitterText = "up to 10% shorter";
  public int schemaVersion;
  public final Map<Integer, Upgrade<?, V>> upgrades = new HashMap<>();
  public int maxValueBytes = 32 << 20;
  public int compressAbove = Integer.MAX_VALUE;
  public @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> tags;
  public long leaseMillis = 3_000;
  public long loadTimeoutMillis = 30_000;
  public int maxConcurrentLoads;
  public long maxLoadWaitMillis;
  public @Nullable Scheduler scheduler;
  public double refreshFraction;
  public long revalidateMillis;
  public @Nullable BiFunction<? super K, ? super V, ? extends Mono<Revalidation<V>>> revalidator;
  public long staleWhileRevalidateMillis;
  public long staleIfErrorMillis;
  public long softTimeoutMillis;
  public long staleIfSlowMillis;
  public long absentMillis;
  public long nearMaxWeight;
  public @Nullable ToIntBiFunction<? super K, ? super V> nearWeigher;
  public long nearOutageMillis;
  public boolean failClosed;
  public long visibilityMillis = 30_000;

  public CacheSpec(String name, Supplier<KeyCodec<K>> keyCodec, Codec<V> codec) {
    int length = requireNonNull(name, "name").length();
    Checks.argument(
        length >= 1 && length <= 512,
        "a cache name must be 1 to 512 characters, but has " + length);
    this.name = name;
    this.keyCodec = keyCodec;
    this.codec = requireNonNull(codec, "codec");
  }

  public ExpiryTiers tiers() {
    if (tiers != null) {
      return tiers;
    }
    return contents.hasEvents() ? ExpiryTiers.indexed() : ExpiryTiers.nativeOnly();
  }

  /** Refuses settings that are missing or contradict each other. */
  public void validate() {
    require(
        ttl != null || neverExpire || idleMillis > 0,
        "needs ttl(...) or neverExpire(), or an idleTimeout(...)");
    require(
        idleMillis == 0 || (refreshFraction == 0 && revalidateMillis == 0),
        "has an idleTimeout, under which a value that is read does not age: drop refreshAhead and revalidateEvery, and bound its age with ttl(...)");
    require(ttl == null || !neverExpire, "has both ttl(...) and neverExpire(): choose one");
    require(
        !neverExpire || refreshFraction == 0,
        "never expires, so refreshAhead has no deadline to work from: use revalidateEvery");
    require(
        softTimeoutMillis < loadTimeoutMillis, "needs a softTimeout shorter than its loadTimeout");
    require(
        !upgrades.containsKey(schemaVersion),
        "has an upgrade from its own schemaVersion, " + schemaVersion + ": raise schemaVersion");
    require(
        nearOutageMillis == 0 || nearWeigher != null, "needs nearCache(...) for nearCacheInOutage");
    if (contents.hasEvents()) {
      require(
          copyOptions.isEmpty(),
          "holds data with exact deadlines, so reliableExpiry() cannot be combined with "
              + String.join(", ", copyOptions));
      ExpiryTiers table = tiers();
      require(
          TierBand.indexed(table).size() > table.tiers().size(),
          "needs every tier INDEXED for reliableExpiry(): leave tiers(...) out");
    }
  }

  private void require(boolean valid, String rule) {
    Checks.state(valid, "cache \"" + name + "\" " + rule);
  }
}
