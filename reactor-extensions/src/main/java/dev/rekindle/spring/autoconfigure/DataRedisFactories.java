package dev.rekindle.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.rekindle.spring.autoconfigure.RedisAddress.Login;
import dev.rekindle.spring.autoconfigure.RedisAddress.Node;
import dev.rekindle.spring.autoconfigure.RedisAddress.Sentinel;
import dev.rekindle.spring.autoconfigure.RedisAddress.Tls;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Reads where a connection factory of Spring Data Redis connects to, and how it logs in. */
final class DataRedisFactories {
  private static final String USUAL_NAME = "redisConnectionFactory";
  private static final RedisCredentialsProviderFactory CONFIGURED_CREDENTIALS =
      new RedisCredentialsProviderFactory() {};

  private DataRedisFactories() {}

  /**
   * Takes the factory that Boot would give its own cache manager, if it is Lettuce's or Jedis's.
   */
  static Optional<RedisAddress> address(ApplicationContext context, RedisProperties properties) {
    RedisConnectionFactory factory =
        context.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
    if (factory == null && context.containsBean(USUAL_NAME)) {
      factory = context.getBean(USUAL_NAME, RedisConnectionFactory.class);
    }
    return Optional.ofNullable(
        switch (factory) {
          case LettuceConnectionFactory lettuce -> lettuce(lettuce);
          case JedisConnectionFactory jedis -> {
            // Its TLS settings are a socket factory, which Lettuce cannot use.
            SslBundle bundle = properties.ssl(() -> context.getBean(SslBundles.class));
            Tls tls = jedis.isUseSsl() ? properties.requiredTls(bundle) : null;
            yield address(servers(jedis), CONFIGURED_CREDENTIALS, tls);
          }
          case null, default -> null;
        });
  }

  private static RedisAddress lettuce(LettuceConnectionFactory factory) {
    LettuceClientConfiguration client = factory.getClientConfiguration();
    ClientOptions options = client.getClientOptions().orElseGet(ClientOptions::create);
    // No getter gives a static set of primary and replicas.
    Object servers = new DirectFieldAccessor(factory).getPropertyValue("configuration");
    RedisAddress address =
        address(
            servers instanceof RedisConfiguration set ? set : factory.getStandaloneConfiguration(),
            client.getRedisCredentialsProviderFactory().orElse(CONFIGURED_CREDENTIALS),
            client.isUseSsl() ? new Tls(options.getSslOptions(), client.getVerifyMode()) : null);
    return client
        .getClientResources()
        .map(it -> address.mappedBy(it.socketAddressResolver()))
        .orElse(address);
  }

  private static RedisConfiguration servers(JedisConnectionFactory factory) {
    return Stream.<@Nullable RedisConfiguration>of(
            factory.getSentinelConfiguration(),
            factory.getClusterConfiguration(),
            factory.getStandaloneConfiguration())
        .filter(Objects::nonNull)
        .findFirst()
        .orElseThrow();
  }

  private static RedisAddress address(
      RedisConfiguration servers, RedisCredentialsProviderFactory credentials, @Nullable Tls tls) {
    Sentinel sentinel =
        servers instanceof RedisSentinelConfiguration watched
            ? new Sentinel(
                requireNonNull(watched.getRequiredMaster().getName()),
                login(credentials.createSentinelCredentialsProvider(watched)))
            : null;
    return new RedisAddress(
        nodes(servers),
        RedisConfiguration.getDatabaseOrElse(servers, () -> 0),
        login(credentials.createCredentialsProvider(servers)),
        sentinel,
        tls);
  }

  private static Login login(@Nullable RedisCredentialsProvider credentials) {
    return uri -> credentials == null ? uri : uri.withAuthentication(credentials);
  }

  private static List<Node> nodes(RedisConfiguration servers) {
    return switch (servers) {
      case RedisSentinelConfiguration watched -> nodes(watched.getSentinels());
      case RedisClusterConfiguration cluster -> nodes(cluster.getClusterNodes());
      case RedisStaticMasterReplicaConfiguration set ->
          set.getNodes().stream().flatMap(node -> nodes(node).stream()).toList();
      case RedisSocketConfiguration socket ->
          List.of(() -> RedisURI.Builder.socket(socket.getSocket()));
      case RedisStandaloneConfiguration server ->
          List.of(Node.at(server.getHostName(), server.getPort()));
      default ->
          throw new IllegalStateException(
              "cannot tell where a " + servers.getClass().getName() + " leads: set rekindle.uri");
    };
  }

  private static List<Node> nodes(Collection<RedisNode> nodes) {
    return nodes.stream().map(it -> Node.at(it.getRequiredHost(), it.getRequiredPort())).toList();
  }
}
