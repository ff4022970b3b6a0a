package dev.rekindle.internal.transport;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Who holds the data.
 *
 * @param seed the URI whose credentials and TLS settings the nodes share
 * @param owners the primary of a hash slot, or null while it has none
 */
record Topology(
    boolean cluster,
    RedisURI seed,
    List<RedisURI> primaries,
    IntFunction<@Nullable RedisURI> owners) {

  static Topology single(RedisURI primary) {
    return new Topology(false, primary, List.of(primary), slot -> primary);
  }

  /** Reads what the node at {@code asked} answered to {@code CLUSTER NODES}. */
  static Topology ofCluster(RedisURI asked, String nodes) {
    Map<RedisURI, RedisClusterNode> primaries = new LinkedHashMap<>();
    for (RedisClusterNode node : ClusterPartitionParser.parse(nodes).getPartitions()) {
      boolean gone = node.is(NodeFlag.FAIL) && node.hasNoSlots();
      if (node.getRole().isUpstream()
          && !gone
          && !node.is(NodeFlag.NOADDR)
          && !node.is(NodeFlag.HANDSHAKE)) {
        RedisURI announced = node.getUri();
        // A node that has met no other does not know its own address.
        primaries.put(
            announced == null
                ? asked
                : Connector.sibling(asked, announced.getHost(), announced.getPort()),
            node);
      }
    }
    return new Topology(
        true,
        asked,
        List.copyOf(primaries.keySet()),
        slot ->
            primaries.entrySet().stream()
                .filter(primary -> primary.getValue().hasSlot(slot))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null));
  }
}
