package dev.rekindle.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.StringUtils;

/**
 * Where Redis is, however Spring was told.
 *
 * @param nodes the one server, the seeds of a Cluster or replicated set, or the Sentinels
 */
record RedisAddress(
    List<Node> nodes,
    int database,
    Login login,
    @Nullable Sentinel sentinel,
    @Nullable SslBundle ssl) {

  record Node(String host, int port) {}

  record Sentinel(String master, Login login) {}

  record Login(@Nullable String username, @Nullable String password) {
    RedisURI.Builder applyTo(RedisURI.Builder uri) {
      if (StringUtils.hasLength(username)) {
        return uri.withAuthentication(username, password == null ? "" : password);
      }
      return StringUtils.hasLength(password) ? uri.withPassword(password.toCharArray()) : uri;
    }

    @Override
    public String toString() {
      return "Login[" + username + "]";
    }
  }

  /**
   * Reads Boot 4's {@code DataRedisConnectionDetails} or Boot 3.5's {@code RedisConnectionDetails},
   * which differ only in their names and in which object has the SSL bundle.
   */
  static RedisAddress of(Object details) {
    Object sentinel = optional(details, "sentinel");
    Object topology = sentinel;
    for (String kind : List.of("cluster", "masterReplica", "standalone")) {
      topology = topology == null ? optional(details, kind) : topology;
    }
    requireNonNull(topology, "the Redis connection details name no server");
    Object nodes = optional(topology, "nodes");
    Object database = optional(topology, "database");
    Object ssl = optional(details, "sslBundle");
    return new RedisAddress(
        (nodes == null ? List.of(topology) : (List<?>) nodes)
            .stream()
                .map(it -> new Node((String) required(it, "host"), (int) required(it, "port")))
                .toList(),
        database == null ? 0 : (int) database,
        login(details),
        sentinel == null
            ? null
            : new Sentinel((String) required(sentinel, "master"), login(sentinel)),
        (SslBundle) (ssl == null ? optional(topology, "sslBundle") : ssl));
  }

  private static Login login(Object source) {
    return new Login((String) optional(source, "username"), (String) optional(source, "password"));
  }

  private static Object required(Object source, String property) {
    return requireNonNull(optional(source, property), property);
  }

  private static @Nullable Object optional(Object source, String property) {
    var bean = PropertyAccessorFactory.forBeanPropertyAccess(source);
    return bean.isReadableProperty(property) ? bean.getPropertyValue(property) : null;
  }

  RedisAddress withSsl(SslBundle bundle) {
    return new RedisAddress(nodes, database, login, sentinel, bundle);
  }

  List<RedisURI> seeds(boolean verifyHostname) {
    if (sentinel == null) {
      return nodes.stream()
          .map(node -> secured(at(node), login, verifyHostname).withDatabase(database).build())
          .toList();
    }
    RedisURI.Builder primary = RedisURI.builder().withSentinelMasterId(sentinel.master());
    for (Node node : nodes) {
      primary.withSentinel(secured(at(node), sentinel.login(), verifyHostname).build());
    }
    return List.of(secured(primary, login, verifyHostname).withDatabase(database).build());
  }

  private static RedisURI.Builder at(Node node) {
    return RedisURI.Builder.redis(node.host(), node.port());
  }

  private RedisURI.Builder secured(RedisURI.Builder uri, Login as, boolean verifyHostname) {
    return as.applyTo(uri)
        .withSsl(ssl != null)
        .withVerifyPeer(verifyHostname ? SslVerifyMode.FULL : SslVerifyMode.CA);
  }
}
