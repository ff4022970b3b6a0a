package dev.rekindle.internal.near;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.ValueCopies;
import dev.rekindle.internal.transport.Session;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Values that were read on a tracked connection, kept in the JVM.
 *
 * <p>A read takes the key's {@link Placeholder} before it is sent, and later fills the cache
 * through it. A push or a local write voids the placeholder. A value is served only while its
 * placeholder is valid, so one that was overtaken between its read and its fill is never seen. It
 * must also be before its deadline, and the session that read it must still have its heartbeat.
 *
 * <p>Placeholders belong to the loop. Caffeine, which calls users' keys and weighers, is used only
 * from other threads.
 */
public final class NearCache<K, V> implements Keyspace.Observer {
  /**
   * A value's copies, or null for a known absence.
   *
   * @param servedUntil when every caller must go to Redis, which may extend the deadline
   * @param quietUntil when a caller with a loader must go to Redis, which may start a refresh
   */
  public record NearEntry<V>(
      @Nullable ValueCopies<V> copies,
      long deadline,
      long servedUntil,
      long quietUntil,
      Session session) {
    public boolean isAbsence() {
      return copies == null;
    }

    /** Returns an object for one caller, or null if there is none. */
    public @Nullable V take() {
      return copies == null ? null : copies.take();
    }
  }

  private record Filled<K, V>(
      NearEntry<V> entry, NearCache<K, V>.Placeholder placeholder, int weight) {}

  private final Loop loop;
  private final Executor userThread;
  private final long maxWeight;
  private final long outageMillis;
  private final ToIntBiFunction<? super K, ? super V> weigher;
  private final Encoding<K, V> encoding;
  private Map<Key, Placeholder> placeholders = new HashMap<>();
  private boolean keepsUntracked;
  private volatile Cache<K, Filled<K, V>> values;

  public NearCache(Loop loop, Executor userThread, CacheSpec<K, V> spec, Encoding<K, V> encoding) {
    this.loop = loop;
    this.userThread = userThread;
    this.maxWeight = spec.nearMaxWeight;
    this.outageMillis = spec.nearOutageMillis;
    this.weigher = requireNonNull(spec.nearWeigher);
    this.encoding = encoding;
    this.values = empty();
  }

  private Cache<K, Filled<K, V>> empty() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(maxWeight)
        .<K, Filled<K, V>>weigher((_, filled) -> filled.weight)
        .removalListener((_, filled, _) -> {
          if (filled != null) {
            filled.placeholder.release();
          }
        })
        .build();
  }

  /** Returns what may be served now, or null. Thread-safe. */
  public @Nullable NearEntry<V> get(K key, boolean hasLoader) {
    NearEntry<V> entry = unchanged(key);
    if (entry == null) {
      return null;
    }
    long until = hasLoader ? Math.min(entry.quietUntil, entry.servedUntil) : entry.servedUntil;
    return entry.session.trustedNow() < until ? entry : null;
  }

  public boolean servesInOutage() {
    return outageMillis > 0;
  }

  /** Returns what may be served because Redis cannot be asked, or null. Thread-safe. */
  public @Nullable NearEntry<V> getInOutage(K key) {
    NearEntry<V> entry = unchanged(key);
    return entry != null
            && entry.session.millisSinceConfirmed() < outageMillis
            && entry.session.now() < entry.deadline
        ? entry
        : null;
  }

  private @Nullable NearEntry<V> unchanged(K key) {
    Filled<K, V> filled = values.getIfPresent(key);
    return filled == null || filled.placeholder.voided ? null : filled.entry;
  }

  /** Returns the placeholder for a read that is about to be sent. It must be filled or released. */
  public Placeholder reserve(Key key) {
    Placeholder placeholder = placeholders.computeIfAbsent(key, Placeholder::new);
    placeholder.users++;
    return placeholder;
  }

  @Override
  public boolean keepsValues() {
    return true;
  }

  @Override
  public void pushed(Key key) {
    Placeholder placeholder = placeholders.remove(key);
    if (placeholder != null) {
      placeholder.voided = true;
      if (placeholder.filledUnder != null) {
        userThread.execute(placeholder::evict);
      }
    }
  }

  @Override
  public void written(Key key) {
    pushed(key);
  }

  /** The ended session's values are kept for an outage alone, as {@link #get} distrusts them. */
  @Override
  public void sessionEnded() {
    if (servesInOutage()) {
      keepsUntracked = true;
    } else {
      reset();
    }
  }

  /** From now on a write can succeed without a push for those values, so they must go. */
  @Override
  public void sessionBegan() {
    if (keepsUntracked) {
      reset();
    }
  }

  /** Starts afresh, which unlike emptying Caffeine takes no lock and no time. */
  @Override
  public void reset() {
    keepsUntracked = false;
    placeholders = new HashMap<>();
    values = empty();
  }

  /** Stands for "no change of this key has been heard of", while reads or a value rely on that. */
  public final class Placeholder {
    private final Key key;

    /** After a reset, this is a cache that nobody reads. */
    private final Cache<K, Filled<K, V>> target = values;

    private volatile boolean voided;
    private volatile @Nullable K filledUnder;
    private int users;

    private Placeholder(Key key) {
      this.key = key;
    }

    /** Keeps what was read, with one of its copies to weigh. Not for the loop. */
    public void fill(NearEntry<V> entry, @Nullable V value) {
      // The caller's own key object could be changed later.
      K decoded = voided ? null : encoding.decode(key);
      if (decoded == null) {
        release();
        return;
      }
      try {
        int weight = value == null ? 1 : weigher.applyAsInt(decoded, value);
        filledUnder = decoded;
        target.put(decoded, new Filled<>(entry, this, weight));
      } catch (Throwable e) {
        release();
        Loop.dropped(e);
      }
      if (voided) {
        evict();
      }
    }

    private void evict() {
      K decoded = filledUnder;
      if (decoded != null) {
        target
            .asMap()
            .computeIfPresent(decoded, (_, filled) -> filled.placeholder.voided ? null : filled);
      }
    }

    /** Thread-safe. */
    public void release() {
      if (!voided) {
        loop.execute(() -> {
          if (--users == 0) {
            placeholders.remove(key, this);
          }
        });
      }
    }
  }
}
