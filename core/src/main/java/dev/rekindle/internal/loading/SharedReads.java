package dev.rekindle.internal.loading;

import dev.rekindle.internal.near.NearCache;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.transport.Session;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds what Redis holds for a key, with one read outstanding for all its callers. Those who came
 * too late for it share the next. For the loop only.
 */
final class SharedReads<K, V> {
  interface Listener<K, V> {
    void found(Caller<K, V> caller, StoredAnswer<V> answer);

    void failed(Caller<K, V> caller, RuntimeException failure);
  }

  private final Reader reader;
  private final Encoding<K, V> encoding;
  private final @Nullable NearCache<K, V> near;
  private final Listener<K, V> listener;
  private final Map<Key, SharedRead> outstanding = new HashMap<>();

  SharedReads(
      Reader reader,
      Encoding<K, V> encoding,
      @Nullable NearCache<K, V> near,
      Listener<K, V> listener) {
    this.reader = reader;
    this.encoding = encoding;
    this.near = near;
    this.listener = listener;
  }

  void read(Caller<K, V> caller) {
    SharedRead fresh = new SharedRead(caller);
    SharedRead earlier = outstanding.putIfAbsent(caller.id, fresh);
    if (earlier == null) {
      fresh.placeholder = near == null ? null : near.reserve(caller.id);
      reader.read(fresh);
    } else {
      earlier.last.next = caller;
      earlier.last = caller;
    }
  }

  private final class SharedRead extends Reader.Read {
    private final Caller<K, V> first;
    private Caller<K, V> last;
    private NearCache<K, V>.@Nullable Placeholder placeholder;

    SharedRead(Caller<K, V> caller) {
      super(caller.id);
      first = caller;
      last = caller;
    }

    @Override
    protected void done(Reading reading, Session session) {
      outstanding.remove(key);
      StoredAnswer<V> answer =
          new StoredAnswer<>(reading, encoding, first.next != null, placeholder, session);
      for (Caller<K, V> caller = first, next; caller != null; caller = next) {
        next = caller.next;
        caller.next = null;
        if (caller.mayTake(reading.sentAt())) {
          listener.found(caller, answer);
        } else {
          read(caller);
        }
      }
      answer.releaseUnusedPlaceholder();
    }

    /** Fails the latecomers too, who would otherwise wait out a timeout of their own. */
    @Override
    protected void readFailed(RuntimeException failure) {
      outstanding.remove(key);
      if (placeholder != null) {
        placeholder.release();
      }
      for (Caller<K, V> caller = first, next; caller != null; caller = next) {
        next = caller.next;
        caller.next = null;
        listener.failed(caller, failure);
      }
    }
  }
}
