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

  static RedisAddress address(DataRedisConnectionDetails details) {
    Login login = new Login(details.getUsername(), details.getPassword());
    var ssl = details.getSslBundle();
    var sentinel = details.getSentinel();
    if (sentinel != null) {
      Sentinel master =
          new Sentinel(
              sentinel.getMaster(), new Login(sentinel.getUsername(), sentinel.getPassword()));
      return new RedisAddress(
          nodes(sentinel.getNodes()), sentinel.getDatabase(), login, master, ssl);
    }
    var cluster = details.getCluster();
    if (cluster != null) {
      return new RedisAddress(nodes(cluster.getNodes()), 0, login, null, ssl);
    }
    var replicated = details.getMasterReplica();
    if (replicated != null) {
      return new RedisAddress(
          nodes(replicated.getNodes()), replicated.getDatabase(), login, null, ssl);
    }
    var server =
        requireNonNull(details.getStandalone(), "the Redis connection details name no server");
    return new RedisAddress(
        List.of(new Node(server.getHost(), server.getPort())),
        server.getDatabase(),
        login,
        null,
        ssl);
  }

  private static List<Node> nodes(List<DataRedisConnectionDetails.Node> nodes) {
    return nodes.stream().map(node -> new Node(node.host(), node.port())).toList();
  }
}
