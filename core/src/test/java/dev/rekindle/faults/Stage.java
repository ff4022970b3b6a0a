package dev.rekindle.faults;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisSentinel;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/**
 * A deployment and the faults that it can suffer. Each fault is over when its method returns, and
 * has told the history whom it troubled and whether Redis may have lost writes.
 */
final class Stage implements AutoCloseable {
  enum Topology {
    STANDALONE,
    SENTINEL,
    CLUSTER
  }

  static final String EVICT = "evict keys";

  record Fault(String name, Consumer<Crew> action) {}

  private final History history;
  private final Random random;
  private final RedisDeployment redis;
  private final List<TcpProxy> proxies = new ArrayList<>();
  private final List<Fault> ownFaults;
  private final ForeignKeys foreignKeys;

  Stage(Topology topology, History history, Random random) {
    this.history = history;
    this.random = random;
    // With the append-only file a killed server loses nothing: it writes there before it replies.
    redis =
        switch (topology) {
          case STANDALONE ->
              RedisServer.start(
                  "--appendonly",
                  "yes",
                  "--appendfsync",
                  "no",
                  "--maxmemory-policy",
                  "volatile-random");
          case SENTINEL -> RedisSentinel.start();
          case CLUSTER -> RedisCluster.start();
        };
    foreignKeys = new ForeignKeys(redis);
    ownFaults =
        switch (topology) {
          case STANDALONE -> standaloneFaults((RedisServer) redis);
          case SENTINEL -> sentinelFaults((RedisSentinel) redis);
          case CLUSTER -> clusterFaults((RedisCluster) redis);
        };
  }

  void checkForeignKeys(Verdict verdict) {
    foreignKeys.check(verdict);
  }

  /** Returns a URI for each seat. Only a single server can be put behind proxies. */
  List<String> uris() {
    return proxies.isEmpty()
        ? Collections.nCopies(Crew.SEATS, redis.uri())
        : proxies.stream().map(TcpProxy::uri).toList();
  }

  /** Returns every fault once, shuffled, with those particular to the topology first. */
  List<Fault> deck() {
    List<Fault> own = new ArrayList<>(ownFaults);
    List<Fault> common = new ArrayList<>(commonFaults());
    Collections.shuffle(own, random);
    Collections.shuffle(common, random);
    own.addAll(common);
    return own;
  }

  /**
   * Waits for a random time: sometimes less than the command timeout, sometimes more than a lease.
   */
  void hold() {
    pause(100 + random.nextInt(2400));
  }

  @Override
  public void close() {
    proxies.forEach(TcpProxy::close);
    redis.close();
  }

  private List<Fault> commonFaults() {
    return List.of(
        new Fault(
            "flush scripts",
            crew -> redis.primaries().forEach(node -> node.commands().scriptFlush())),
        new Fault(
            "skew a client's clock",
            crew ->
                crew.skew(
                    seat(),
                    (random.nextBoolean() ? 1 : -1)
                        * Duration.ofMinutes(1 + random.nextInt(2000)).toMillis())),
        new Fault("kill a client", crew -> crew.replace(seat())),
        new Fault("freeze a client", this::freezeClient),
        forEveryone("kill connections", () -> killConnections(anyPrimary())),
        forEveryone(
            "freeze a server",
            () -> {
              RedisServer server = anyPrimary();
              server.freeze();
              hold();
              server.thaw();
            }));
  }

  private List<Fault> standaloneFaults(RedisServer server) {
    Stream.generate(() -> TcpProxy.to(server)).limit(Crew.SEATS).forEach(proxies::add);
    return List.of(
        onLink("cut a link", TcpProxy::cut),
        onLink("black-hole a link", TcpProxy::blackHole),
        onLink("drop replies", TcpProxy::dropReplies),
        forEveryone(EVICT, () -> evict(server)),
        forEveryone(
            "kill and restart the server",
            () -> {
              server.kill();
              hold();
              server.restart();
            }));
  }

  /**
   * Makes Redis evict about a third of the keys that have a TTL, several times. A state has none,
   * and an expiring cache rules out the policies that could take it, so some are deleted.
   */
  private void evict(RedisServer server) {
    RedisCommands<String, String> commands = server.commands();
    for (int round = 0; round < 4; round++) {
      commands.eval(
          """
          for i = 1, 300 do
            redis.call('SETRANGE', 'ballast' .. i, 50000, 'x')
            redis.call('EXPIRE', 'ballast' .. i, 60)
          end
          """,
          ScriptOutputType.VALUE);
      long evicted = Long.parseLong(server.info("evicted_keys"));
      long limit = Long.parseLong(server.info("used_memory")) - (5 << 20);
      commands.configSet("maxmemory", Long.toString(limit));
      Awaitility.await().until(() -> Long.parseLong(server.info("evicted_keys")) > evicted);
      commands.configSet("maxmemory", "0");
      commands.del(List.of(Subject.PLAIN, Subject.NEAR).get(round % 2).cacheName() + "#state");
      pause(300);
    }
    commands.del(IntStream.rangeClosed(1, 300).mapToObj(i -> "ballast" + i).toArray(String[]::new));
  }

  private List<Fault> sentinelFaults(RedisSentinel sentinel) {
    return List.of(
        forEveryone(
            "Sentinel failover with the old primary up",
            () -> {
              RedisServer old = sentinel.primary();
              losing(
                  old,
                  () -> {
                    sentinel.promoteReplica();
                    hold();
                    sentinel.rejoin();
                    // As Sentinel does when it demotes a server.
                    killConnections(old);
                  });
            }),
        forEveryone(
            "crash Sentinel's primary",
            () -> {
              RedisServer old = sentinel.primary();
              losing(old, old::kill);
              sentinel.electReplica();
              pause(1000);
              sentinel.rejoin();
            }));
  }

  private List<Fault> clusterFaults(RedisCluster cluster) {
    return List.of(
        forEveryone("planned Cluster failover", () -> cluster.failover(anyPrimary())),
        forEveryone(
            "crash a Cluster primary",
            () -> {
              RedisServer old = anyPrimary();
              losing(old, old::kill);
              cluster.electReplicaOf(old);
              cluster.rejoin();
            }),
        new Fault(
            "move slots",
            crew -> {
              for (int i = 0; i < 4; i++) {
                moveBusySlot(cluster, i == 0);
              }
            }));
  }

  private void moveBusySlot(RedisCluster cluster, boolean stall) {
    List<RedisServer> primaries = new ArrayList<>(cluster.primaries());
    Collections.shuffle(primaries, random);
    String key = primaries.get(0).commands().randomkey();
    if (key != null) {
      RedisCluster.Migration migration =
          cluster.beginMigration(SlotHash.getSlot(key), primaries.get(1));
      migration.moveKeys(3);
      if (stall) {
        hold();
      }
      migration.finish();
    }
  }

  private void freezeClient(Crew crew) {
    int seat = seat();
    troubling(
        crew.number(seat),
        () -> {
          crew.process(seat).freeze();
          hold();
          crew.process(seat).thaw();
        });
  }

  private Fault onLink(String name, Consumer<TcpProxy> damage) {
    return new Fault(
        name,
        crew -> {
          int seat = seat();
          troubling(
              crew.number(seat),
              () -> {
                damage.accept(proxies.get(seat));
                hold();
                proxies.get(seat).heal();
              });
        });
  }

  private Fault forEveryone(String name, Runnable fault) {
    return new Fault(name, crew -> troubling(Op.EVERY_WORKER, fault));
  }

  private void troubling(int worker, Runnable fault) {
    long start = history.now();
    fault.run();
    history.period(Kind.TROUBLE, worker, start);
  }

  /** Only what the primary confirms after its replica was seen to be level can be lost. */
  private void losing(RedisServer primary, Runnable fault) {
    long start = history.now();
    primary.awaitReplica();
    fault.run();
    history.period(Kind.LOSS, Op.EVERY_WORKER, start);
  }

  private static void killConnections(RedisServer server) {
    server
        .commands()
        .clientList()
        .lines()
        .filter(client -> client.contains(" name=rekindle "))
        .forEach(client ->
            server.call(
                "CLIENT", "KILL", "ID", client.substring("id=".length(), client.indexOf(' '))));
  }

  private RedisServer anyPrimary() {
    List<RedisServer> primaries = redis.primaries();
    return primaries.get(random.nextInt(primaries.size()));
  }

  private int seat() {
    return random.nextInt(Crew.SEATS);
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
