package dev.rekindle.testing;

import java.util.List;

/**
 * A primary, its replica and a Sentinel. It fails over only when asked to, so that a busy machine
 * does not.
 */
public final class RedisSentinel implements RedisDeployment {
  /** The name under which Sentinel knows the primary. */
  public static final String NAME = "main";

  private static final String PATIENT_MILLIS = "60000";

  private final List<RedisServer> servers;
  private final RedisServer sentinel;

  private RedisSentinel(String... serverArgs) {
    RedisServer primary = RedisServer.start(serverArgs);
    RedisServer replica = RedisServer.start(serverArgs);
    servers = List.of(primary, replica);
    follow(replica, primary);
    sentinel =
        RedisServer.startSentinel(
            String.join(
                "\n",
                "sentinel monitor " + NAME + " " + primary.host() + " " + primary.port() + " 1",
                "sentinel down-after-milliseconds " + NAME + " " + PATIENT_MILLIS,
                "sentinel failover-timeout " + NAME + " 5000\n"));
  }

  /** Starts the three processes. The arguments go to the data nodes. */
  public static RedisSentinel start(String... serverArgs) {
    return new RedisSentinel(serverArgs);
  }

  /** Returns this JVM's shared deployment. Use unique cache names on it, and never make it fail. */
  public static RedisSentinel shared() {
    return Shared.INSTANCE;
  }

  @Override
  public String uri() {
    return "redis-sentinel://" + sentinel + "#" + NAME;
  }

  @Override
  public List<RedisServer> primaries() {
    return List.of(primary());
  }

  public RedisServer sentinel() {
    return sentinel;
  }

  /** Returns the server that Sentinel names as the primary. */
  public RedisServer primary() {
    List<?> address = (List<?>) sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME);
    return servers.get(address.get(1).equals(Integer.toString(servers.get(0).port())) ? 0 : 1);
  }

  public RedisServer replica() {
    return servers.get(1 - servers.indexOf(primary()));
  }

  /** Swaps the roles, and waits until the old primary replicates the new one. */
  public void failover() {
    promoteReplica();
    rejoin();
  }

  /**
   * Has Sentinel promote the replica. The old primary goes on taking writes, as it does in
   * production, until {@link #rejoin()} or until Sentinel demotes it some ten seconds later.
   */
  public void promoteReplica() {
    RedisServer next = replica();
    Poll.until(
        "Sentinel promotes " + next,
        () -> {
          if (!primary().equals(next)) {
            // Refused while one is under way, or while Sentinel does not know the replica well yet.
            sentinel.call("SENTINEL", "FAILOVER", NAME);
          }
          return primary().equals(next);
        });
  }

  /** Kills the primary, and waits until Sentinel has noticed and promoted the replica. */
  public void crashPrimary() {
    primary().kill();
    electReplica();
  }

  /** Waits until Sentinel has noticed a dead or frozen primary, and promoted the replica. */
  public void electReplica() {
    RedisServer next = replica();
    sentinel.call("SENTINEL", "SET", NAME, "down-after-milliseconds", "1000");
    Poll.until("Sentinel promotes " + next, () -> primary().equals(next));
    sentinel.call("SENTINEL", "SET", NAME, "down-after-milliseconds", PATIENT_MILLIS);
  }

  /** Makes the former primary a replica, after starting it if it is dead. */
  public void rejoin() {
    RedisServer former = replica();
    if (!former.isAlive()) {
      former.restart();
    }
    follow(former, primary());
  }

  private static void follow(RedisServer replica, RedisServer primary) {
    // Sentinel kills a server's clients when it changes its role, so this may need a second try.
    Poll.until(
        replica + " follows " + primary,
        () -> replica.commands().replicaof(primary.host(), primary.port()).startsWith("OK"));
    replica.awaitReplicating();
  }

  @Override
  public void close() {
    sentinel.close();
    servers.forEach(RedisServer::close);
  }

  private static final class Shared {
    static final RedisSentinel INSTANCE = start();
  }
}
