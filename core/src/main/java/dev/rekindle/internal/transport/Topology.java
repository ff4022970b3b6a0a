package dev.rekindle.internal.transport;

import static java.util.stream.Collectors.toMap;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Who holds the data.
 *
 * @param seed the URI whose credentials and TLS settings the nodes share
 * @param owners the primary of a hash slot, or null while it has none
 * @param hostNames the names that nodes announce, by the IP address and port that redirections give
 */
record Topology(
    boolean cluster,
    Sharding sharding,
    RedisURI seed,
    List<RedisURI> primaries,
    IntFunction<@Nullable RedisURI> owners,
    Map<String, String> hostNames) {

  /** The address and host name in a line of {@code CLUSTER NODES}. */
  private static final Pattern NAMED_NODE =
      Pattern.compile("(?m)^\\S+ (\\S+:\\d+)@\\d+,([^,\\s]+)");

  static Topology single(RedisURI primary, Sharding sharding) {
    return new Topology(false, sharding, primary, List.of(primary), _ -> primary, Map.of());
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
        Sharding.FIRST_BRACE,
        asked,
        List.copyOf(primaries.keySet()),
        slot ->
            primaries.entrySet().stream()
                .filter(primary -> primary.getValue().hasSlot(slot))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null),
        NAMED_NODE
            .matcher(nodes)
            .results()
            .collect(toMap(node -> node.group(1), node -> node.group(2), (first, _) -> first)));
  }

  /** Returns the node that a redirection names. An empty host means that of the seed. */
  RedisURI nodeAt(String address) {
    int colon = address.lastIndexOf(':');
    String host = colon == 0 ? seed.getHost() : address.substring(0, colon);
    return Connector.sibling(
        seed,
        hostNames.getOrDefault(address, host),
        Integer.parseInt(address.substring(colon + 1)));
  }
}
