package dev.rekindle.spring.autoconfigure;

import dev.rekindle.Rekindle;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.SslVerifyMode;
import io.lettuce.core.resource.SocketAddressResolver;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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
    @Nullable Tls tls,
    @Nullable SocketAddressResolver mapping) {

  RedisAddress(
      List<Node> nodes, int database, Login login, @Nullable Sentinel sentinel, @Nullable Tls tls) {
    this(nodes, database, login, sentinel, tls, null);
  }

  /** Lettuce's own resolver maps nothing, and must not displace that of shared resources. */
  RedisAddress mappedBy(SocketAddressResolver resolver) {
    return resolver.getClass() == SocketAddressResolver.class
        ? this
        : new RedisAddress(nodes, database, login, sentinel, tls, resolver);
  }

  /** A bean that may know the address. Each needs an optional library. */
  interface Source {
    Optional<RedisAddress> find(RedisProperties properties);
  }

  interface Node {
    RedisURI.Builder uri();

    static Node at(String host, int port) {
      return () -> RedisURI.Builder.redis(host, port);
    }
  }

  record Sentinel(String master, Login login) {}

  record Tls(SslOptions options, SslVerifyMode verify) {}

  interface Login {
    RedisURI.Builder applyTo(RedisURI.Builder uri);

    static Login as(@Nullable String username, @Nullable String password) {
      if (StringUtils.hasLength(username)) {
        return uri -> uri.withAuthentication(username, password == null ? "" : password);
      }
      return uri ->
          StringUtils.hasLength(password) ? uri.withPassword(password.toCharArray()) : uri;
    }
  }

  void applyTo(Rekindle.Builder builder) {
    if (sentinel == null) {
      nodes.forEach(node -> builder.uri(secured(node.uri(), login).withDatabase(database).build()));
    } else {
      RedisURI.Builder primary = RedisURI.builder().withSentinelMasterId(sentinel.master());
      for (Node node : nodes) {
        primary.withSentinel(secured(node.uri(), sentinel.login()).build());
      }
      builder.uri(secured(primary, login).withDatabase(database).build());
    }
    if (tls != null) {
      builder.sslOptions(tls.options());
    }
    if (mapping != null) {
      builder.addressMapping(mapping);
    }
  }

  private RedisURI.Builder secured(RedisURI.Builder uri, Login as) {
    return as.applyTo(tls == null ? uri : uri.withSsl(true).withVerifyPeer(tls.verify()));
  }
}
