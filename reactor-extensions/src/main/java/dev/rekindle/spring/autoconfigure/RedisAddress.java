package dev.rekindle.spring.autoconfigure;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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

  /** A bean that may know the address. Each needs an optional library. */
  interface Source {
    Optional<RedisAddress> find();
  }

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
