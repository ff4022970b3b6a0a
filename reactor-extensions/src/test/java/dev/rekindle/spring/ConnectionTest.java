package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.spring.autoconfigure.RekindleAutoConfiguration;
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisSentinel;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Boot's ways to say where Redis is, each with and without Spring Data Redis. */
class ConnectionTest {
  private final ApplicationContextRunner plain =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(RekindleAutoConfiguration.class, SslAutoConfiguration.class))
          .withPropertyValues("rekindle.command-timeout=1m", "rekindle.connect-timeout=1m");

  private void connect(Consumer<Rekindle> check, String... properties) {
    for (ApplicationContextRunner runner :
        List.of(
            plain.withClassLoader(
                new FilteredClassLoader(
                    "org.springframework.boot.data", "org.springframework.data")),
            plain.withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class)))) {
      runner.withPropertyValues(properties).run(app -> check.accept(app.getBean(Rekindle.class)));
    }
  }

  private static String write(Rekindle rekindle) {
    String name = "c" + UUID.randomUUID();
    rekindle
        .cache(name, String.class, String.class)
        .ttl(Duration.ofHours(1))
        .build()
        .put("k", "v")
        .block();
    return name;
  }

  private static Consumer<Rekindle> writesTo(List<RedisServer> servers) {
    return rekindle -> {
      String name = write(rekindle);
      assertThat(servers).anyMatch(server -> !server.commands().keys(name + ":*").isEmpty());
    };
  }

  @Test
  void takesHostUserPasswordAndDatabaseFromPropertiesOrAUrl() {
    try (RedisServer redis = RedisServer.start()) {
      redis.call("ACL", "SETUSER", "shop", "on", ">p@ss:word", "~*", "+@all");
      Consumer<Rekindle> check =
          rekindle -> {
            write(rekindle);
            assertThat(redis.commands().clientList())
                .containsPattern("name=rekindle .* db=3 .*user=shop");
          };

      connect(
          check,
          "spring.data.redis.host=" + redis.host(),
          "spring.data.redis.port=" + redis.port(),
          "spring.data.redis.database=3",
          "spring.data.redis.username=shop",
          "spring.data.redis.password=p@ss:word");
      connect(
          check,
          "spring.data.redis.url=redis://shop:p%40ss:word@"
              + redis.host()
              + ":"
              + redis.port()
              + "/3");
    }
  }

  @Test
  void findsThePrimaryThroughSentinel() {
    RedisSentinel deployment = RedisSentinel.shared();
    RedisServer sentinel = deployment.sentinel();

    connect(
        writesTo(deployment.primaries()),
        "spring.data.redis.sentinel.master=" + RedisSentinel.NAME,
        "spring.data.redis.sentinel.nodes=" + sentinel.host() + ":" + sentinel.port());
  }

  @Test
  void findsAClusterFromItsSeeds() {
    List<RedisServer> primaries = RedisCluster.shared().primaries();
    try (Port dead = Port.reserve()) {
      connect(
          writesTo(primaries),
          "spring.data.redis.cluster.nodes[0]=" + Port.LOOPBACK + ":" + dead.number(),
          "spring.data.redis.cluster.nodes[1]=" + Port.LOOPBACK + ":" + primaries.get(0).port());
    }
  }

  @Test
  void connectionDetailsWinOverPropertiesAndRekindlesUriOverBoth() {
    RedisServer redis = RedisServer.shared();
    try (Port dead = Port.reserve()) {
      ApplicationContextRunner misdirected =
          plain.withPropertyValues("spring.data.redis.url=redis://127.0.0.1:" + dead.number());

      misdirected
          .withBean(DataRedisConnectionDetails.class, () -> details(redis.port()))
          .run(app -> writesTo(List.of(redis)).accept(app.getBean(Rekindle.class)));
      misdirected
          .withBean(DataRedisConnectionDetails.class, () -> details(dead.number()))
          .withPropertyValues("rekindle.uri=" + redis.uri())
          .run(app -> writesTo(List.of(redis)).accept(app.getBean(Rekindle.class)));
    }
  }

  /** The properties point nowhere, so only the factory can have led to the data. */
  private void connectLike(RedisConnectionFactory factory, Consumer<Rekindle> check) {
    try (Port dead = Port.reserve()) {
      plain
          .withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
          .withPropertyValues("spring.data.redis.url=redis://127.0.0.1:" + dead.number())
          .withBean(RedisConnectionFactory.class, () -> factory)
          .run(app -> check.accept(app.getBean(Rekindle.class)));
    }
  }

  @Test
  void anOwnConnectionFactoryGivesItsServerLoginAndDatabase() {
    try (RedisServer redis = RedisServer.start()) {
      redis.call("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all");
      var server = new RedisStandaloneConfiguration(redis.host(), redis.port());
      server.setDatabase(3);
      server.setUsername("shop");
      server.setPassword("secret");
      var replicated = new RedisStaticMasterReplicaConfiguration(redis.host(), redis.port());
      replicated.setDatabase(3);
      var provided =
          LettuceClientConfiguration.builder()
              .redisCredentialsProviderFactory(
                  new RedisCredentialsProviderFactory() {
                    @Override
                    public RedisCredentialsProvider createCredentialsProvider(
                        RedisConfiguration servers) {
                      return RedisCredentialsProvider.from(
                          () -> RedisCredentials.just("shop", "secret"));
                    }
                  });

      for (RedisConnectionFactory factory :
          List.of(
              new LettuceConnectionFactory(server),
              new LettuceConnectionFactory(replicated, provided.build()),
              new JedisConnectionFactory(server))) {
        connectLike(
            factory,
            rekindle -> {
              write(rekindle);
              assertThat(redis.commands().clientList().lines())
                  .filteredOn(client -> client.contains("name=rekindle "))
                  .isNotEmpty()
                  .allMatch(client -> client.matches(".* db=3 .*user=shop.*"));
            });
      }
    }
  }

  @Test
  void anOwnConnectionFactoryGivesItsAddressMapping() {
    RedisServer redis = RedisServer.shared();
    ClientResources resources =
        ClientResources.builder()
            .socketAddressResolver(
                MappingSocketAddressResolver.create(
                    (HostAndPort _) -> HostAndPort.of(redis.host(), redis.port())))
            .build();
    try (Port dead = Port.reserve()) {
      connectLike(
          new LettuceConnectionFactory(
              new RedisStandaloneConfiguration(Port.LOOPBACK, dead.number()),
              LettuceClientConfiguration.builder().clientResources(resources).build()),
          writesTo(List.of(redis)));
    } finally {
      resources.shutdown().syncUninterruptibly();
    }
  }

  @Test
  void anOwnConnectionFactoryMayNameSentinelsOrACluster() {
    RedisSentinel watched = RedisSentinel.shared();
    List<RedisServer> primaries = RedisCluster.shared().primaries();

    connectLike(
        new LettuceConnectionFactory(
            new RedisSentinelConfiguration()
                .master(RedisSentinel.NAME)
                .sentinel(Port.LOOPBACK, watched.sentinel().port())),
        writesTo(watched.primaries()));
    connectLike(
        new LettuceConnectionFactory(
            new RedisClusterConfiguration().clusterNode(Port.LOOPBACK, primaries.get(0).port())),
        writesTo(primaries));
  }

  private static DataRedisConnectionDetails details(int port) {
    return new DataRedisConnectionDetails() {
      @Override
      public Standalone getStandalone() {
        return Standalone.of(Port.LOOPBACK, port);
      }
    };
  }

  @Test
  void trustsWhatTheSslBundleTrustsAndNothingElse(@TempDir Path directory) throws Exception {
    Path store = directory.resolve("redis.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String options =
        "-genkeypair -keyalg EC -dname CN=redis -ext san=ip:127.0.0.1 -storepass secret";
    ProcessBuilder command = new ProcessBuilder(keytool, "-keystore", store.toString());
    command.command().addAll(List.of(options.split(" ")));
    assertThat(command.redirectErrorStream(true).start().waitFor()).isZero();
    SslStoreBundle keys =
        new JksSslStoreBundle(
            JksSslStoreDetails.forLocation(store.toUri().toString()).withPassword("secret"), null);

    RedisServer redis = RedisServer.shared();
    try (TcpProxy tls =
        TcpProxy.to(
            redis,
            SslBundle.of(keys)
                .createSslContext()
                .getServerSocketFactory()
                .createServerSocket(0, 128, InetAddress.getLoopbackAddress()))) {
      connect(
          writesTo(List.of(redis)),
          "spring.data.redis.url=redis://127.0.0.1:" + tls.port(),
          "spring.data.redis.ssl.bundle=redis",
          "spring.ssl.bundle.jks.redis.truststore.location=" + store.toUri(),
          "spring.ssl.bundle.jks.redis.truststore.password=secret");
      connect(
          rekindle ->
              assertThatThrownBy(() -> rekindle.ping().block())
                  .isInstanceOf(RedisSetupException.class),
          "spring.data.redis.url=rediss://127.0.0.1:" + tls.port());
    }
  }

  @Test
  void aMalformedAddressIsNamedWithoutItsPassword() {
    for (String property : List.of("spring.data.redis.url", "rekindle.uri")) {
      plain
          .withPropertyValues(property + "=redis://:hunter2 @127.0.0.1:1")
          .run(app ->
              assertThat(Apps.messages(app.getStartupFailure()))
                  .contains(property)
                  .doesNotContain("hunter2"));
    }
    Apps.assertRefused(
        plain.withPropertyValues("spring.data.redis.cluster.nodes=127.0.0.1"),
        "spring.data.redis.cluster.nodes");
    Apps.assertRefused(
        plain.withPropertyValues("spring.data.redis.sentinel.master=main"),
        "spring.data.redis.sentinel.nodes");
  }
}
