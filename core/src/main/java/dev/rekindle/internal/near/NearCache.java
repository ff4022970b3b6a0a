package dev.rekindle.internal.near;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.transport.Session;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Values that were read on a tracked connection. One is served only while it is before its deadline
 * and the session that read it still has its heartbeat. Reads are thread-safe; changes happen on
 * the loop, and the reader is responsible for not filling from a read that an invalidation
 * overtook.
 */
public final class NearCache<K, V> {
  /**
   * A value, or null for a known absence.
   *
   * @param quietUntil when a caller with a loader must go to Redis, which may start a refresh
   */
  public record Held<V>(
      @Nullable V value, long deadline, long quietUntil, Session session, int weight) {}

  private final long maxWeight;
  private final ToIntBiFunction<? super K, ? super V> weigher;
  private final Encoding<K, V> encoding;
  private volatile Cache<K, Held<V>> values;

  public NearCache(
      long maxWeight, ToIntBiFunction<? super K, ? super V> weigher, Encoding<K, V> encoding) {
    this.maxWeight = maxWeight;
    this.weigher = weigher;
    this.encoding = encoding;
    this.values = empty();
  }

  private Cache<K, Held<V>> empty() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(maxWeight)
        .<K, Held<V>>weigher((key, held) -> held.weight)
        .build();
  }

  public @Nullable Held<V> get(K key, boolean hasLoader) {
    Held<V> held = values.getIfPresent(key);
    return held != null && held.session.trustedNow() < (hasLoader ? held.quietUntil : held.deadline)
        ? held
        : null;
  }

  public void fill(Key key, @Nullable V value, long deadline, long quietUntil, Session session) {
    // Pushes name keys by their text, so only a key decoded from it is sure to be found again.
    K decoded = encoding.decode(key);
    if (decoded != null) {
      int weight = value == null ? 1 : weigher.applyAsInt(decoded, value);
      values.put(
          decoded, new Held<>(value, deadline, Math.min(deadline, quietUntil), session, weight));
    }
  }

  public void invalidate(Key key) {
    K decoded = encoding.decode(key);
    if (decoded != null) {
      values.invalidate(decoded);
    }
  }

  /** Starts afresh, which unlike emptying Caffeine takes no lock and no time. */
  public void clear() {
    values = empty();
  }
}
