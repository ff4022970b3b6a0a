package dev.rekindle.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.rekindle.spring.autoconfigure.RedisAddress.Login;
import dev.rekindle.spring.autoconfigure.RedisAddress.Node;
import dev.rekindle.spring.autoconfigure.RedisAddress.Sentinel;
import java.util.List;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;

/** Reads Boot's connection details, as from {@code @ServiceConnection} or Docker Compose. */
final class DataRedisDetails {
  private DataRedisDetails() {}

  static RedisAddress address(DataRedisConnectionDetails details, RedisProperties properties) {
    Login login = Login.as(details.getUsername(), details.getPassword());
    var tls = properties.tls(details.getSslBundle());
    var sentinel = details.getSentinel();
    if (sentinel != null) {
      Sentinel master =
          new Sentinel(
              sentinel.getMaster(), Login.as(sentinel.getUsername(), sentinel.getPassword()));
      return new RedisAddress(
          nodes(sentinel.getNodes()), sentinel.getDatabase(), login, master, tls);
    }
    var cluster = details.getCluster();
    if (cluster != null) {
      return new RedisAddress(nodes(cluster.getNodes()), 0, login, null, tls);
    }
    var replicated = details.getMasterReplica();
    if (replicated != null) {
      return new RedisAddress(
          nodes(replicated.getNodes()), replicated.getDatabase(), login, null, tls);
    }
    var server =
        requireNonNull(details.getStandalone(), "the Redis connection details name no server");
    return new RedisAddress(
        List.of(Node.at(server.getHost(), server.getPort())),
        server.getDatabase(),
        login,
        null,
        tls);
  }

  private static List<Node> nodes(List<DataRedisConnectionDetails.Node> nodes) {
    return nodes.stream().map(node -> Node.at(node.host(), node.port())).toList();
  }
}
