package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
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

  final Layout layout;
  private final Connector connector;
  private final Invalidations invalidations;
  private final Runnable onStateChange;
  private final Map<RedisURI, Primary> known = new LinkedHashMap<>();
  private final @Nullable Primary[] owners;
  private final long[] pinnedUntil;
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
    this.owners = new Primary[layout.partitions()];
    this.pinnedUntil = new long[owners.length];
    Arrays.fill(pinnedUntil, connector.loop.millis());
  }

  void update(Topology latest) {
    topology = latest;
    boolean moved = false;
    for (int partition = 0; partition < owners.length; partition++) {
      RedisURI owner = latest.owners().apply(layout.slot(partition));
      if (owner != null && connector.loop.millis() >= pinnedUntil[partition]) {
        moved |= assign(partition, primaryAt(owner));
      }
    }
    if (moved) {
      invalidations.reset();
    }
    for (RedisURI uri : List.copyOf(known.keySet())) {
      if (!latest.primaries().contains(uri) && !Arrays.asList(owners).contains(known.get(uri))) {
        requireNonNull(known.remove(uri))
            .close(
                new RedisUnavailableException(
                    "Redis at " + Connector.address(uri) + " is no longer a primary", null));
      }
    }
  }

  /** Returns whether the partition had another owner. */
  private boolean assign(int partition, Primary primary) {
    Primary previous = owners[partition];
    owners[partition] = primary;
    return previous != null && !previous.equals(primary);
  }

  void moved(int partition, Primary primary) {
    pinnedUntil[partition] = connector.loop.millis() + GOSSIP_MILLIS;
    if (assign(partition, primary)) {
      invalidations.reset();
    }
  }

  Primary redirectTarget(String address) {
    return primaryAt(topology.nodeAt(address));
  }

  private Primary primaryAt(RedisURI uri) {
    // Only the first connection may keep callers waiting longer than a command.
    long patienceMillis =
        owners[owners.length - 1] == null
            ? connector.connectTimeoutMillis
            : connector.commandTimeoutMillis;
    return known.computeIfAbsent(
        uri, _ -> new Primary(connector, uri, patienceMillis, invalidations, onStateChange));
  }

  @Nullable Primary owner(int partition) {
    return owners[partition];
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
    return Arrays.stream(owners).filter(Objects::nonNull).collect(Collectors.toSet());
  }

  boolean isCluster() {
    return topology.cluster();
  }

  boolean allUp() {
    return Arrays.stream(owners).allMatch(owner -> owner != null && owner.isUp());
  }

  /** Returns why some partition's breaker is open, or null. */
  @Nullable RuntimeException failure() {
    for (Primary owner : owners) {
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
