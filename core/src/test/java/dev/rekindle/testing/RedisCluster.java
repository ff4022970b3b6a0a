package dev.rekindle.testing;

import io.lettuce.core.MigrateArgs;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A Cluster of three primaries. It fails over only when asked to, so that a busy machine does not.
 */
public final class RedisCluster implements RedisDeployment {
  private static final int SHARDS = 3;
  private static final String PATIENT_MILLIS = "60000";
  private static final String EAGER_MILLIS = "1000";

  /** Node {@code i} belongs to shard {@code i % SHARDS}. */
  private final List<RedisServer> nodes = new ArrayList<>();

  private final List<String> ids = new ArrayList<>();
  private final String[] arguments;

  private RedisCluster(int size, String... serverArgs) {
    arguments =
        Stream.of(
                List.of("--cluster-enabled", "yes", "--cluster-node-timeout", PATIENT_MILLIS),
                List.of("--cluster-allow-replica-migration", "no"),
                List.of(serverArgs))
            .flatMap(List::stream)
            .toArray(String[]::new);
    for (int i = 0; i < size; i++) {
      RedisServer node = join();
      if (i < SHARDS) {
        int first = i * SlotHash.SLOT_COUNT / SHARDS;
        int end = (i + 1) * SlotHash.SLOT_COUNT / SHARDS;
        node.commands().clusterAddSlots(IntStream.range(first, end).toArray());
      }
    }
    for (int i = SHARDS; i < size; i++) {
      RedisServer replica = nodes.get(i);
      String primary = ids.get(i % SHARDS);
      Poll.until(
          replica + " knows its primary",
          () -> replica.commands().clusterReplicate(primary).equals("OK"));
    }
    awaitSettled();
  }

  /** Starts three primaries with a replica each. The arguments go to every node. */
  public static RedisCluster start(String... serverArgs) {
    return new RedisCluster(2 * SHARDS, serverArgs);
  }

  /** Starts three primaries alone. */
  public static RedisCluster startWithoutReplicas(String... serverArgs) {
    return new RedisCluster(SHARDS, serverArgs);
  }

  /** Returns this JVM's shared Cluster. Use unique cache names on it, and never make it fail. */
  public static RedisCluster shared() {
    return Shared.INSTANCE;
  }

  /** Returns the URI of one node. */
  @Override
  public String uri() {
    return nodes.get(0).uri();
  }

  @Override
  public List<RedisServer> primaries() {
    return nodes.stream().filter(RedisServer::isPrimary).toList();
  }

  public List<RedisServer> nodes() {
    return List.copyOf(nodes);
  }

  /** Returns the primary that serves a Redis key. */
  public RedisServer ownerOf(String key) {
    return ownerOf(SlotHash.getSlot(key));
  }

  /** Returns the primary that serves a slot. */
  public RedisServer ownerOf(int slot) {
    return primaries().stream()
        .filter(node -> view(node).getPartitionByNodeId(id(node)).hasSlot(slot))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the other node of a node's shard. */
  public RedisServer partnerOf(RedisServer node) {
    if (nodes.size() == SHARDS) {
      throw new IllegalStateException("this Cluster has no replicas");
    }
    return nodes.get((nodes.indexOf(node) + SHARDS) % nodes.size());
  }

  /** As {@link #failover(RedisServer)}, for every shard. */
  public void failover() {
    primaries().forEach(this::failover);
  }

  /** Swaps a primary with its replica in Redis's coordinated way, which loses no write. */
  public void failover(RedisServer primary) {
    RedisServer next = partnerOf(primary);
    // Redis also spaces a shard's elections by multiples of the node timeout.
    setNodeTimeout(EAGER_MILLIS);
    long[] askAt = {System.nanoTime()};
    Poll.until(
        next + " takes over",
        () -> {
          // Redis abandons an attempt after five seconds.
          if (System.nanoTime() - askAt[0] >= 0) {
            askAt[0] += 6_000_000_000L;
            next.commands().clusterFailover(false);
          }
          return next.isPrimary() && !primary.isPrimary();
        });
    setNodeTimeout(PATIENT_MILLIS);
    awaitSettled();
  }

  /** Kills a primary, and waits until the Cluster has noticed and elected its replica. */
  public void crash(RedisServer primary) {
    primary.kill();
    electReplicaOf(primary);
  }

  /** Waits until the Cluster has noticed a dead or frozen primary, and elected its replica. */
  public void electReplicaOf(RedisServer primary) {
    setNodeTimeout(EAGER_MILLIS);
    Poll.until("the replica of " + primary + " is elected", partnerOf(primary)::isPrimary);
    setNodeTimeout(PATIENT_MILLIS);
    awaitSettled();
  }

  /** Starts the dead nodes again, and waits until they have caught up. */
  public void rejoin() {
    nodes.stream().filter(node -> !node.isAlive()).forEach(RedisServer::restart);
    awaitSettled();
  }

  /** Adds a primary without slots. Nothing can fail over until it is removed again. */
  public RedisServer addPrimary() {
    RedisServer added = join();
    Poll.until(
        "all nodes know " + added,
        () ->
            nodes.stream()
                .allMatch(node ->
                    ids.stream().allMatch(id -> view(node).getPartitionByNodeId(id) != null)));
    Poll.until(
        added + " serves", () -> added.commands().clusterInfo().contains("cluster_state:ok"));
    return added;
  }

  /** Makes the others forget a primary that has given its slots away, and ends it. */
  public void remove(RedisServer primary) {
    String id = ids.remove(nodes.indexOf(primary));
    nodes.remove(primary);
    nodes.forEach(node -> node.commands().clusterForget(id));
    primary.close();
  }

  /** Moves a slot and its keys to another primary, as {@code redis-cli --cluster reshard} does. */
  public void moveSlot(int slot, RedisServer target) {
    beginMigration(slot, target).finish();
  }

  /** Marks a slot as migrating, and moves no key yet. */
  public Migration beginMigration(int slot, RedisServer target) {
    return new Migration(slot, ownerOf(slot), target);
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }

  private RedisServer join() {
    RedisServer node = RedisServer.start(arguments);
    node.commands().clusterSetConfigEpoch(nodes.size() + 1);
    nodes.forEach(other -> node.commands().clusterMeet(other.host(), other.port()));
    nodes.add(node);
    ids.add(node.commands().clusterMyId());
    return node;
  }

  private void setNodeTimeout(String millis) {
    alive().forEach(node -> node.commands().configSet("cluster-node-timeout", millis));
  }

  private List<RedisServer> alive() {
    return nodes.stream().filter(RedisServer::answers).toList();
  }

  private String id(RedisServer node) {
    return ids.get(nodes.indexOf(node));
  }

  private static Partitions view(RedisServer node) {
    return ClusterPartitionParser.parse(node.commands().clusterNodes());
  }

  /** Every live node agrees on every live node's role, and replicas are in sync. */
  private void awaitSettled() {
    Poll.until(
        "the Cluster settles",
        () -> {
          List<RedisServer> primaries = primaries();
          return primaries.size() == SHARDS
              && alive().stream().allMatch(node -> agrees(node, primaries));
        });
  }

  private boolean agrees(RedisServer node, List<RedisServer> primaries) {
    Partitions view = view(node);
    for (RedisServer other : alive()) {
      var seen = view.getPartitionByNodeId(id(other));
      boolean primary = primaries.contains(other);
      if (seen == null || seen.hasNoSlots() == primary || (seen.getSlaveOf() == null) != primary) {
        // Gossip alone would take up to half the node timeout. A meeting makes them talk now.
        node.commands().clusterMeet(other.host(), other.port());
        return false;
      }
    }
    return node.commands().clusterInfo().contains("cluster_state:ok")
        && (primaries.contains(node) || node.info("master_link_status").equals("up"));
  }

  /** A slot on its way between two primaries. */
  public final class Migration {
    private final int slot;
    private final RedisServer source;
    private final RedisServer target;

    private Migration(int slot, RedisServer source, RedisServer target) {
      this.slot = slot;
      this.source = source;
      this.target = target;
      target.commands().clusterSetSlotImporting(slot, id(source));
      source.commands().clusterSetSlotMigrating(slot, id(target));
    }

    /** Moves up to {@code count} keys, and returns how many there were. */
    public int moveKeys(int count) {
      List<String> keys = source.commands().clusterGetKeysInSlot(slot, count);
      if (!keys.isEmpty()) {
        source
            .commands()
            .migrate(target.host(), target.port(), 0, 30_000, MigrateArgs.Builder.keys(keys));
      }
      return keys.size();
    }

    /** Moves the remaining keys and hands the slot over. */
    public void finish() {
      Poll.until("slot " + slot + " is empty", () -> moveKeys(1000) == 0);
      Stream.concat(Stream.of(target, source), primaries().stream())
          .distinct()
          .forEach(node -> node.commands().clusterSetSlotNode(slot, id(target)));
    }
  }

  private static final class Shared {
    static final RedisCluster INSTANCE = startWithoutReplicas();
  }
}
