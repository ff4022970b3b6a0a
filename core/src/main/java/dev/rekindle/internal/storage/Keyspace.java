package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Layout;
import dev.rekindle.internal.transport.Router;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/**
 * The Redis keys of one cache name: {@code name:[{tag}:]key} for entries and {@code
 * name#[{tag}:]what} for its own. It also passes on what is heard about them. For the loop only.
 */
public final class Keyspace {
  /** Hears that keys have changed. */
  public interface Observer {
    /** Redis pushed that an entry has changed. */
    default void pushed(Key key) {}

    /** This instance has written to an entry, or may have; the writer has not been told yet. */
    default void written(Key key) {}

    /** Redis pushed that one of the cache's own keys has changed. */
    default void ownKeyPushed(String redisKey) {}

    /** Anything may have changed. */
    void reset();

    /** A session has ended, so no change of what it read will be pushed. */
    default void sessionEnded() {
      reset();
    }

    /** A session has begun, and nothing has been sent on it yet. */
    default void sessionBegan() {}
  }

  final String name;
  private final Router router;
  private final List<Observer> observers = new CopyOnWriteArrayList<>();
  private byte[][] prefixes = {};

  Keyspace(String prefixedName, Router router) {
    this.name = prefixedName;
    this.router = router;
  }

  /** Thread-safe. */
  public Disposable observe(Observer observer) {
    observers.add(observer);
    return () -> observers.remove(observer);
  }

  public void written(Key key) {
    if (!observers.isEmpty()) {
      observers.forEach(observer -> observer.written(key));
    }
  }

  void reset() {
    observers.forEach(Observer::reset);
  }

  void sessionEnded() {
    observers.forEach(Observer::sessionEnded);
  }

  void sessionBegan() {
    observers.forEach(Observer::sessionBegan);
  }

  void pushed(byte[] redisKey) {
    Key key = keyOf(redisKey);
    if (key != null) {
      observers.forEach(observer -> observer.pushed(key));
    } else {
      String own = new String(redisKey, UTF_8);
      observers.forEach(observer -> observer.ownKeyPushed(own));
    }
  }

  /** The methods below need the layout to be known. */
  private Layout layout() {
    return requireNonNull(router.layout());
  }

  int partitions() {
    return layout().partitions();
  }

  byte[] prefix(int partition) {
    if (prefixes.length == 0) {
      prefixes =
          IntStream.range(0, partitions())
              .mapToObj(p -> (name + ":" + layout().tag(p)).getBytes(UTF_8))
              .toArray(byte[][]::new);
    }
    return prefixes[partition];
  }

  String ownKey(int partition, String what) {
    return name + "#" + layout().tag(partition) + what;
  }

  /** Escaped names hold nothing that a pattern treats specially. */
  String entryPattern() {
    return name + ":*";
  }

  String ownPattern(String what) {
    return name + "#*" + what + "*";
  }

  /** Returns the key that is stored under this Redis key, or null if no entry can be. */
  @Nullable Key keyOf(byte[] redisKey) {
    int from = name.length() + 1;
    if (!layout().tag(0).isEmpty()) {
      while (from < redisKey.length && redisKey[from] != ':') {
        from++;
      }
      from++;
    }
    if (from > redisKey.length) {
      return null;
    }
    Key key = new Key(Arrays.copyOfRange(redisKey, from, redisKey.length));
    byte[] prefix = prefix(key.partition(partitions()));
    return Arrays.equals(redisKey, 0, from, prefix, 0, prefix.length) ? key : null;
  }
}
