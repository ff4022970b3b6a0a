package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Which primary serves each partition, kept current from discovery and from {@code MOVED} replies.
 */
final class Routes {
  /** A {@code MOVED} can be newer than the informant's view, until gossip has caught up. */
  private static final long GOSSIP_MILLIS = 2_000;

  /** A slot that a partition lies in. */
  private static final class Route {
    @Nullable Primary owner;
    long pinnedUntil = Long.MIN_VALUE;
  }

  final Layout layout;
  private final Connector connector;
  private final Invalidations invalidations;
  private final Runnable onStateChange;
  private final Map<RedisURI, Primary> known = new LinkedHashMap<>();
  private final Map<Integer, Route> bySlot = new LinkedHashMap<>();
  private boolean assigned;
  private Topology topology;

  Routes(
      Connector connector,
      Topology topology,
      int partitions,
      Invalidations invalidations,
      Runnable onStateChange) {
    this.connector = connector;
    this.topology = topology;
    this.layout = Layout.of(topology.sharding(), partitions);
    this.invalidations = invalidations;
    this.onStateChange = onStateChange;
    addSlotsOf(layout);
  }

  private void addSlotsOf(Layout used) {
    for (int partition = 0; partition < used.partitions(); partition++) {
      bySlot.putIfAbsent(used.slot(partition), new Route());
    }
  }

  Layout layoutOf(int partitions) {
    return Layout.of(topology.sharding(), partitions);
  }

  /** Also routes the partitions of a layout that a cache has been moved to. */
  void serve(Layout other) {
    addSlotsOf(other);
    update(topology);
  }

  void update(Topology latest) {
    topology = latest;
    boolean moved = false;
    for (Map.Entry<Integer, Route> route : bySlot.entrySet()) {
      RedisURI owner = latest.owners().apply(route.getKey());
      if (owner != null && connector.loop.millis() >= route.getValue().pinnedUntil) {
        moved |= assign(route.getValue(), primaryAt(owner));
      }
    }
    assigned |= !owners().isEmpty();
    if (moved) {
      invalidations.reset();
    }
    for (RedisURI uri : List.copyOf(known.keySet())) {
      if (!latest.primaries().contains(uri) && !owners().contains(known.get(uri))) {
        requireNonNull(known.remove(uri))
            .close(
                new RedisUnavailableException(
                    "Redis at " + Connector.address(uri) + " is no longer a primary", null));
      }
    }
  }

  /** Returns whether the partition had another owner. */
  private static boolean assign(Route route, Primary primary) {
    Primary previous = route.owner;
    route.owner = primary;
    return previous != null && !previous.equals(primary);
  }

  void moved(int slot, Primary primary) {
    Route route = requireNonNull(bySlot.get(slot));
    route.pinnedUntil = connector.loop.millis() + GOSSIP_MILLIS;
    if (assign(route, primary)) {
      invalidations.reset();
    }
  }

  Primary redirectTarget(String address) {
    return primaryAt(topology.nodeAt(address));
  }

  private Primary primaryAt(RedisURI uri) {
    // Only the first connection may keep callers waiting longer than a command.
    long patienceMillis =
        assigned ? connector.commandTimeoutMillis : connector.connectTimeoutMillis;
    return known.computeIfAbsent(
        uri, _ -> new Primary(connector, uri, patienceMillis, invalidations, onStateChange));
  }

  @Nullable Primary owner(int slot) {
    return requireNonNull(bySlot.get(slot)).owner;
  }

  /** Returns the primary that served the key's slot at the last discovery. */
  @Nullable Primary owner(byte[] key) {
    RedisURI owner = topology.owners().apply(SlotHash.getSlot(key));
    return owner == null ? null : primaryAt(owner);
  }

  /** Returns every primary that may hold keys, those that are only importing a slot included. */
  List<Primary> primaries() {
    topology.primaries().forEach(this::primaryAt);
    return List.copyOf(known.values());
  }

  Set<Primary> owners() {
    return bySlot.values().stream()
        .map(route -> route.owner)
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  boolean isCluster() {
    return topology.cluster();
  }

  boolean allUp() {
    return bySlot.values().stream().allMatch(route -> route.owner != null && route.owner.isUp());
  }

  /** Returns why some partition's breaker is open, or null. */
  @Nullable RuntimeException failure() {
    for (Route route : bySlot.values()) {
      Primary owner = route.owner;
      if (owner != null && owner.failure() != null) {
        return owner.failure();
      }
    }
    return null;
  }

  void close() {
    List.copyOf(known.values()).forEach(primary -> primary.close(Failures.closed()));
  }
}
