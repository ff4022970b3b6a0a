package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.codec.Text;
import dev.rekindle.internal.transport.Layout;
import dev.rekindle.internal.transport.Partitions;
import dev.rekindle.internal.transport.Router;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/** One cache name in Redis: where its keys lie, and what is heard about them. For the loop only. */
public final class Keyspace {
  /** Hears that keys have changed. */
  public interface Observer {
    /** Redis pushed that an entry has changed. */
    default void pushed(Key key) {}

    /** This instance has written to an entry, or may have; the writer has not been told yet. */
    default void written(Key key) {}

    /** Redis pushed that one of the cache's own keys has changed. */
    default void ownKeyPushed(String redisKey) {}

    /** Redis pushed that an expiring cache's descriptor, or a set of format 0xF9, has changed. */
    default void unmarkedKeyPushed() {}

    /** Returns whether it serves values without asking Redis, until it hears of a change. */
    default boolean keepsValues() {
      return false;
    }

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

  private final List<Observer> observers = new CopyOnWriteArrayList<>();
  private final boolean reliable;
  private @Nullable Place place;
  private volatile Partitions partitions;
  private volatile boolean holdsData;

  /** Whether the descriptor has admitted this instance to its present place. */
  boolean admitted;

  /** Whether an invalidation is known to have covered the copies of format 0xF9. */
  boolean formerCopiesVoid;

  Keyspace(String prefixedName, boolean reliable, Router router) {
    this.reliable = reliable;
    this.name = prefixedName;
    this.partitions = new Partitions(router);
    this.holdsData = reliable;
  }

  /** Returns the partitions of its present place. Thread-safe. */
  public Partitions partitions() {
    return partitions;
  }

  /** Returns whether its place is an expiring cache's, as it was built or since. Thread-safe. */
  public boolean holdsData() {
    return holdsData;
  }

  /** Goes to the place that another instance has taken the cache to. */
  void follow(Descriptor.Arrangement arrangement) {
    place = new Place(name, arrangement);
    holdsData = arrangement.reliable();
    partitions = partitions.become(arrangement.partitions());
    admitted = false;
    reset();
  }

  /** Thread-safe. */
  public Disposable observe(Observer observer) {
    observers.add(observer);
    return () -> observers.remove(observer);
  }

  /** Returns an entry's name in Redis. The key must have been read or written. */
  public String nameOf(Key key) {
    return Text.decode(place().entryKey(key));
  }

  /** Returns whether this instance has a near cache of the name. Thread-safe. */
  public boolean hasNearCache() {
    return observers.stream().anyMatch(Observer::keepsValues);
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

  void unmarkedKeyPushed() {
    observers.forEach(Observer::unmarkedKeyPushed);
  }

  void pushed(byte[] redisKey) {
    Key key = place().keyOf(redisKey);
    if (key != null) {
      observers.forEach(observer -> observer.pushed(key));
    } else if (place().isStateKey(redisKey)) {
      reset();
    } else {
      String own = new String(redisKey, UTF_8);
      observers.forEach(observer -> observer.ownKeyPushed(own));
    }
  }

  /** Returns how the names of its keys start, up to what depends on the layout. */
  String start() {
    return reliable ? name + Place.DATA_MARK : name;
  }

  /** Needs the layout to be known. */
  Place place() {
    if (place == null) {
      Layout layout = requireNonNull(partitions.layout());
      int count = layout.tag(0).isEmpty() ? 0 : layout.partitions();
      place = new Place(name, new Descriptor.Arrangement(reliable, count));
    }
    return place;
  }
}
