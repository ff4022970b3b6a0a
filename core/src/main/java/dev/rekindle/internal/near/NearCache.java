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
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Values that were read on a tracked connection, kept in the JVM.
 *
 * <p>A read takes the key's {@link Placeholder} before it is sent, and later fills the cache
 * through it. A push or a local write voids the placeholder and its entry, so a value that was
 * overtaken between its read and its fill is never seen. A value must also be before its deadline,
 * and the session that read it must still have its heartbeat.
 *
 * <p>Placeholders belong to the loop. Caffeine, which calls users' keys and weighers, is used only
 * from other threads.
 */
public final class NearCache<K, V> implements Keyspace.Observer {
  private final Loop loop;
  private final Executor userThread;
  private final long maxWeight;
  private final long outageMillis;
  private final ToIntBiFunction<? super K, ? super V> weigher;
  private final Encoding<K, V> encoding;
  private Map<Key, Placeholder> placeholders = new HashMap<>();
  private boolean keepsUntracked;
  private volatile Cache<K, NearEntry<V>> values;

  public NearCache(Loop loop, Executor userThread, CacheSpec<K, V> spec, Encoding<K, V> encoding) {
    this.loop = loop;
    this.userThread = userThread;
    this.maxWeight = spec.nearMaxWeight;
    this.outageMillis = spec.nearOutageMillis;
    this.weigher = requireNonNull(spec.nearWeigher);
    this.encoding = encoding;
    this.values = empty();
  }

  private Cache<K, NearEntry<V>> empty() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumWeight(maxWeight)
        .<K, NearEntry<V>>weigher((_, entry) -> entry.weight)
        .removalListener((_, entry, _) -> {
          if (entry != null) {
            entry.onRemoval.run();
          }
        })
        .build();
  }

  /** Returns what may be served now, or null. Thread-safe. */
  public @Nullable NearEntry<V> get(K key, boolean hasLoader) {
    NearEntry<V> entry = values.getIfPresent(key);
    return entry != null && entry.serves(hasLoader) ? entry : null;
  }

  public boolean servesInOutage() {
    return outageMillis > 0;
  }

  /** Returns what may be served because Redis cannot be asked, or null. Thread-safe. */
  public @Nullable NearEntry<V> getInOutage(K key) {
    NearEntry<V> entry = values.getIfPresent(key);
    return entry != null && entry.servesInOutage(outageMillis) ? entry : null;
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
      placeholder.replaceEntry(null);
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
    private final Cache<K, NearEntry<V>> target = values;

    /** The one entry that may be served through it. */
    private final AtomicReference<@Nullable NearEntry<V>> latest = new AtomicReference<>();

    private volatile boolean voided;
    private volatile @Nullable K filledUnder;
    private int users;

    private Placeholder(Key key) {
      this.key = key;
    }

    /** Keeps what was read, with one of its copies to weigh. Not for the loop. */
    public void fill(
        @Nullable ValueCopies<V> copies, NearEntry.Validity validity, @Nullable V value) {
      // The caller's own key object could be changed later.
      K decoded = voided ? null : encoding.decode(key);
      if (decoded == null) {
        release();
        return;
      }
      try {
        int weight = value == null ? 1 : weigher.applyAsInt(decoded, value);
        NearEntry<V> entry = new NearEntry<>(copies, validity, weight, this::release);
        filledUnder = decoded;
        replaceEntry(entry);
        // A push from here on finds the entry, and an earlier one has set the flag.
        if (!voided) {
          target.put(decoded, entry);
        }
      } catch (Throwable e) {
        release();
        Loop.dropped(e);
      }
      if (voided) {
        evict();
      }
    }

    /** Voids the former entry first, as a push can no longer find it afterwards. */
    private void replaceEntry(@Nullable NearEntry<V> entry) {
      latest.updateAndGet(former -> {
        if (former != null) {
          former.voided = true;
        }
        return entry;
      });
    }

    private void evict() {
      K decoded = filledUnder;
      if (decoded != null) {
        target.asMap().computeIfPresent(decoded, (_, entry) -> entry.voided ? null : entry);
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
