package dev.rekindle.testing;

import java.util.List;

/** Real Redis processes on loopback ports. They end with this JVM at the latest. */
public interface RedisDeployment extends AutoCloseable {
  /**
   * Returns this JVM's shared deployment of the kind that the property {@code
   * rekindle.redis.topology} names: {@code standalone} (the default), {@code sentinel} or {@code
   * cluster}.
   */
  static RedisDeployment selected() {
    String topology = System.getProperty("rekindle.redis.topology", "standalone");
    return switch (topology) {
      case "standalone" -> RedisServer.shared();
      case "sentinel" -> RedisSentinel.shared();
      case "cluster" -> RedisCluster.shared();
      default ->
          throw new IllegalArgumentException(
              "rekindle.redis.topology must be standalone, sentinel or cluster: " + topology);
    };
  }

  /** Returns the URI that an application would be given. */
  String uri();

  /** Returns the servers that take writes now. */
  List<RedisServer> primaries();

  /** Kills the processes and deletes their files. Never close a shared deployment. */
  @Override
  void close();
}
