package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import io.lettuce.core.RedisURI;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which node serves each partition, kept current from discovery and from {@code MOVED} replies. */
final class Routes {
  /** A {@code MOVED} can be newer than the informant's view, until gossip has caught up. */
  private static final long GOSSIP_MILLIS = 2_000;

  final Layout layout;
  private final Connector connector;
  private final Invalidations invalidations;
  private final Runnable onStateChange;
  private final Map<RedisURI, Primary> nodes = new LinkedHashMap<>();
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
    this.layout = Layout.of(topology.cluster(), partitions);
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
        moved |= assign(partition, node(owner));
      }
    }
    if (moved) {
      invalidations.reset();
    }
    for (RedisURI uri : List.copyOf(nodes.keySet())) {
      if (!latest.primaries().contains(uri) && !Arrays.asList(owners).contains(nodes.get(uri))) {
        requireNonNull(nodes.remove(uri))
            .close(
                new RedisUnavailableException(
                    "Redis at " + Connector.address(uri) + " is no longer a primary", null));
      }
    }
  }

  /** Returns whether the partition had another owner. */
  private boolean assign(int partition, Primary node) {
    Primary previous = owners[partition];
    owners[partition] = node;
    return previous != null && !previous.equals(node);
  }

  void moved(int partition, Primary node) {
    pinnedUntil[partition] = connector.loop.millis() + GOSSIP_MILLIS;
    if (assign(partition, node)) {
      invalidations.reset();
    }
  }

  /** Returns the node that a redirection names. An empty host means that of the seed. */
  Primary redirectTarget(String address) {
    int colon = address.lastIndexOf(':');
    String host = colon == 0 ? topology.seed().getHost() : address.substring(0, colon);
    return node(
        Connector.sibling(topology.seed(), host, Integer.parseInt(address.substring(colon + 1))));
  }

  private Primary node(RedisURI uri) {
    Primary node = nodes.get(uri);
    if (node == null) {
      node = new Primary(connector, uri, invalidations, onStateChange);
      nodes.put(uri, node);
      // Only the first connection may keep callers waiting longer than a command.
      node.connect(
          owners[owners.length - 1] == null
              ? connector.connectTimeoutMillis
              : connector.commandTimeoutMillis);
    }
    return node;
  }

  @Nullable Primary owner(int partition) {
    return owners[partition];
  }

  /** Returns every node that may hold keys, those that are only importing a slot included. */
  List<Primary> primaries() {
    topology.primaries().forEach(this::node);
    return List.copyOf(nodes.values());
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
    List.copyOf(nodes.values()).forEach(node -> node.close(Failures.closed()));
  }
}
