package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.transport.Session;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shares reads among callers. A key has at most one read outstanding and one queued: a caller may
 * join a read only before it is sent, or it could be given a value from before it subscribed.
 *
 * <p>An outstanding read is also the near cache's placeholder. A push or a local write spoils it,
 * and a spoilt read still answers its callers but fills nothing.
 */
final class Reads<K, V> implements Keyspace.Observer {
  /** Beyond this the loop decodes large values itself, and so stops reading more of them. */
  private static final long MAX_BYTES_ASIDE = 32 << 20;

  private final Lookups<K, V> lookups;
  private final Reader reader;
  private final @Nullable NearCache<K, V> near;
  private final Map<Key, SharedRead> current = new HashMap<>();
  private long bytesAside;

  Reads(Lookups<K, V> lookups, Reader reader, @Nullable NearCache<K, V> near) {
    this.lookups = lookups;
    this.reader = reader;
    this.near = near;
  }

  void add(Call<K, V> call) {
    SharedRead fresh = new SharedRead(call);
    SharedRead read = current.putIfAbsent(call.id, fresh);
    if (read == null) {
      reader.read(fresh);
    } else if (read.sentAt() == 0) {
      read.add(call);
    } else if (read.queued == null) {
      read.queued = fresh;
    } else {
      read.queued.add(call);
    }
  }

  @Override
  public void pushed(Key key) {
    requireNonNull(near).invalidate(key);
    SharedRead read = current.get(key);
    if (read != null && read.sentAt() != 0) {
      read.spoilt = true;
    }
  }

  @Override
  public void written(Key key) {
    pushed(key);
  }

  @Override
  public void reset() {
    requireNonNull(near).clear();
    current.values().forEach(read -> read.spoilt = true);
  }

  private final class SharedRead extends Reader.Read {
    private final Call<K, V> first;
    private Call<K, V> last;
    @Nullable SharedRead queued;
    boolean spoilt;

    SharedRead(Call<K, V> call) {
      super(call.id);
      call.next = null;
      first = call;
      last = call;
    }

    void add(Call<K, V> call) {
      last.next = call;
      last = call;
    }

    @Override
    protected void done(@Nullable Entry entry, Session session, long now) {
      if (entry == null) {
        answer(null, null, session, now);
        return;
      }
      lookups.flights.streak.reset();
      if (entry.payload().length >= ThreadHandoff.WORTHWHILE_BYTES
          && bytesAside < MAX_BYTES_ASIDE) {
        decodeAside(entry, session);
      } else {
        answer(entry, lookups.valueOf(entry), session, now);
      }
    }

    /** The read stays outstanding meanwhile, so that a push still spoils it. */
    private void decodeAside(Entry entry, Session session) {
      bytesAside += entry.payload().length;
      lookups.errands.runAside(() -> {
        V value = lookups.valueOf(entry);
        lookups.loop.execute(() -> {
          bytesAside -= entry.payload().length;
          answer(entry, value, session, session.now());
        });
      });
    }

    private void answer(@Nullable Entry entry, @Nullable V value, Session session, long now) {
      if (queued == null) {
        current.remove(key);
      } else {
        current.put(key, queued);
        reader.read(queued);
      }
      if (near != null
          && entry != null
          && !spoilt
          && (value != null || entry.kind() == Entry.Kind.ABSENT)
          && now < entry.deadline()) {
        Loop.run(() -> near.fill(key, value, entry.deadline(), lookups.quietUntil(entry), session));
      }
      for (Call<K, V> call = first, next; call != null; call = next) {
        next = call.next;
        call.next = null;
        lookups.resolve(call, entry, value, session, now);
      }
    }

    /** Fails the queued read too, which would otherwise wait out a timeout of its own. */
    @Override
    public void failed(RuntimeException failure) {
      current.remove(key);
      if (queued != null) {
        last.next = queued.first;
      }
      for (Call<K, V> call = first, next; call != null; call = next) {
        next = call.next;
        call.next = null;
        lookups.withoutRedis(call, failure);
      }
    }
  }
}
