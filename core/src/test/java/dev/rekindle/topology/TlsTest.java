package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.net.InetAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** TLS ends in a proxy in front of Redis, because not every build of the server includes it. */
class TlsTest {
  private static final String PASSWORD = "changeit";

  private static Identity loopback;
  private static Identity otherHost;
  private static Identity localhost;

  @AutoClose private final RedisServer redis = RedisServer.start();

  @BeforeAll
  static void createCertificates(@TempDir Path directory) throws Exception {
    loopback = Identity.create(directory.resolve("loopback.p12"), "ip:127.0.0.1");
    otherHost = Identity.create(directory.resolve("other.p12"), "dns:other.invalid");
    localhost = Identity.create(directory.resolve("localhost.p12"), "dns:localhost");
  }

  @Test
  void aTrustedServerCarriesEveryFeatureAndIsReconnectedTo() throws Exception {
    try (TcpProxy tls = serve(loopback, false);
        Rekindle rekindle = connect(tls, trusting(loopback))) {
      Tour.take(rekindle);
      tls.cut();
      Clients.awaitOutage(rekindle);
      tls.heal();
      Clients.insist(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("c:a")).isOne();
    }
  }

  @Test
  void aLargeValueCrossesASlowLinkBothWays() throws Exception {
    try (TcpProxy tls = serve(loopback, false);
        Rekindle rekindle =
            Rekindle.builder()
                .uri(tls.uri().replace("redis:", "rediss:"))
                .sslOptions(trusting(loopback).build())
                .connect()) {
      SlowLinkTest.assertRoundTrip(Clients.ready(rekindle), tls, 12, 8);
    }
  }

  @Test
  void aClientCertificateIsPresented() throws Exception {
    try (TcpProxy tls = serve(loopback, true);
        Rekindle rekindle =
            connect(
                tls,
                trusting(loopback).keystore(loopback.file().toFile(), PASSWORD.toCharArray()))) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("c:a")).isOne();
    }
  }

  @Test
  void anUntrustedCertificateIsASetupError() throws Exception {
    try (TcpProxy tls = serve(loopback, false);
        Rekindle rekindle = connect(tls, SslOptions.builder())) {
      assertRefused(rekindle, "certif");
    }
  }

  @Test
  void aCertificateForAnotherHostIsASetupError() throws Exception {
    try (TcpProxy tls = serve(otherHost, false);
        Rekindle rekindle = connect(tls, trusting(otherHost))) {
      assertRefused(rekindle, "subject alternative name");
    }
  }

  @Test
  void aMissingClientCertificateIsASetupError() throws Exception {
    try (TcpProxy tls = serve(loopback, true);
        Rekindle rekindle = connect(tls, trusting(loopback))) {
      assertRefused(rekindle, "certif");
    }
  }

  @Test
  void aTrustStoreThatCannotBeOpenedIsASetupError() throws Exception {
    try (TcpProxy tls = serve(loopback, false);
        Rekindle rekindle =
            connect(tls, SslOptions.builder().truststore(loopback.file().toFile(), "wrong"))) {
      assertRefused(rekindle, "password");
    }
  }

  @Test
  void aClusterThatAnnouncesIpAddressesMayHaveACertificateForTheSeedsName() throws Exception {
    try (TlsCluster tls = new TlsCluster(localhost, localhost).announcingProxies();
        Rekindle rekindle = tls.client("localhost", localhost).connect()) {
      tls.assertServesAndFollowsRedirections(rekindle);
    }
  }

  @Test
  void aNodeMayStillHaveACertificateForItsIpAddress(@TempDir Path directory) throws Exception {
    Identity both = Identity.create(directory.resolve("both.p12"), "dns:localhost,ip:127.0.0.1");
    try (TlsCluster tls = new TlsCluster(both, loopback).announcingProxies();
        Rekindle rekindle = tls.client("localhost", both, loopback).connect()) {
      tls.assertServesAndFollowsRedirections(rekindle);
    }
  }

  @Test
  void aNodeWithACertificateForNeitherIsASetupError() throws Exception {
    try (TlsCluster tls = new TlsCluster(localhost, otherHost).announcingProxies();
        Rekindle rekindle = tls.client("localhost", localhost, otherHost).connect()) {
      assertThatThrownBy(() -> result(rekindle.ping()))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining("subject alternative name");
    }
  }

  @Test
  void aRedirectionToAnIpAddressLeadsToTheNameThatItsNodeAnnounces() throws Exception {
    assumeFalse(redis.info("redis_version").startsWith("6."), "host names came with Redis 7");
    try (TlsCluster tls =
            new TlsCluster(localhost, localhost, "--cluster-announce-hostname", "localhost")
                .announcingProxies();
        TcpProxy seed = serve(tls.cluster.nodes().getFirst(), loopback, false);
        Rekindle rekindle =
            patient()
                .uri("rediss://127.0.0.1:" + seed.port())
                .sslOptions(trustingAll(loopback, localhost))
                .connect()) {
      tls.assertServesAndFollowsRedirections(rekindle);
    }
  }

  @Test
  void lettucesAddressMappingAppliesToEveryNodeAndRedirection() throws Exception {
    try (TlsCluster tls = new TlsCluster(localhost, localhost)) {
      Map<Integer, Integer> proxyPorts = new HashMap<>();
      tls.proxies.forEach((node, proxy) -> proxyPorts.put(node.port(), proxy.port()));
      ClientResources resources =
          ClientResources.builder()
              .socketAddressResolver(
                  MappingSocketAddressResolver.create((HostAndPort node) ->
                      HostAndPort.of(
                          "localhost", proxyPorts.getOrDefault(node.getPort(), node.getPort()))))
              .build();
      try (Rekindle rekindle =
          tls.client("127.0.0.1", localhost).clientResources(resources).connect()) {
        tls.assertServesAndFollowsRedirections(rekindle);
      } finally {
        resources.shutdown().syncUninterruptibly();
      }
    }
  }

  private static SslOptions trustingAll(Identity... identities) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    for (Identity identity : identities) {
      store.setCertificateEntry(
          identity.file().toString(),
          KeyStore.getInstance(identity.file().toFile(), PASSWORD.toCharArray())
              .getCertificate("mykey"));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    return SslOptions.builder().trustManager(trust).build();
  }

  /** A Cluster with TLS in front of each node. The first node is the seed. */
  private static final class TlsCluster implements AutoCloseable {
    final RedisCluster cluster;
    final SequencedMap<RedisServer, TcpProxy> proxies = new LinkedHashMap<>();

    TlsCluster(Identity seed, Identity others, String... serverArgs) throws Exception {
      cluster = RedisCluster.startWithoutReplicas(serverArgs);
      for (RedisServer node : cluster.nodes()) {
        proxies.put(node, serve(node, proxies.isEmpty() ? seed : others, false));
      }
    }

    TlsCluster announcingProxies() {
      if (cluster.nodes().getFirst().info("redis_version").startsWith("6.")) {
        close();
        abort("Redis 6 keeps the port that a node announced at its start, and has no host names");
      }
      proxies.forEach(
          (node, proxy) -> node.commands().configSet("cluster-announce-port", "" + proxy.port()));
      for (RedisServer node : cluster.nodes()) {
        proxies.forEach((other, proxy) ->
            Clients.eventually()
                .until(() -> {
                  String name =
                      other
                          .commands()
                          .configGet("cluster-announce-hostname")
                          .getOrDefault("cluster-announce-hostname", "");
                  return node.commands()
                      .clusterNodes()
                      .lines()
                      .anyMatch(
                          line -> line.contains(":" + proxy.port() + "@") && line.contains(name));
                }));
      }
      return this;
    }

    Rekindle.Builder client(String host, Identity... trusted) throws Exception {
      return patient()
          .uri("rediss://" + host + ":" + proxies.firstEntry().getValue().port())
          .sslOptions(trustingAll(trusted));
    }

    void assertServesAndFollowsRedirections(Rekindle rekindle) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").failClosed().build();
      result(cache.put("a", "value"));
      String key =
          cluster.nodes().stream()
              .flatMap(node -> node.commands().keys("c:*a").stream())
              .findFirst()
              .orElseThrow();
      RedisServer owner = cluster.ownerOf(key);
      RedisServer next =
          cluster.nodes().stream().filter(node -> !node.equals(owner)).findFirst().orElseThrow();

      RedisCluster.Migration move = cluster.beginMigration(SlotHash.getSlot(key), next);
      move.moveKeys(100);
      assertThat(result(cache.get("a"))).as("after ASK").isEqualTo("value");
      move.finish();
      assertThat(result(cache.get("a"))).as("after MOVED").isEqualTo("value");

      result(cache.putAll(Tour.echo(Tour.keys(100))));
      assertThat(cluster.nodes()).allMatch(node -> node.commands().dbsize() > 0);
    }

    @Override
    public void close() {
      proxies.values().forEach(TcpProxy::close);
      cluster.close();
    }
  }

  private void assertRefused(Rekindle rekindle, String cause) {
    assertThatThrownBy(() -> result(strings(rekindle, "c").build().get("a", Mono::just)))
        .isInstanceOf(RedisSetupException.class)
        .hasMessageContaining(cause);
    assertThat(redis.commands().dbsize()).isZero();
  }

  private static SslOptions.Builder trusting(Identity identity) {
    return SslOptions.builder().truststore(identity.file().toFile(), PASSWORD);
  }

  private static Rekindle connect(TcpProxy tls, SslOptions.Builder options) {
    return patient()
        .uri(tls.uri().replace("redis:", "rediss:"))
        .sslOptions(options.build())
        .connect();
  }

  private TcpProxy serve(Identity identity, boolean mutual) throws Exception {
    return serve(redis, identity, mutual);
  }

  private static TcpProxy serve(RedisServer server, Identity identity, boolean mutual)
      throws Exception {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(identity.keys().getKeyManagers(), identity.trust().getTrustManagers(), null);
    SSLServerSocket listener =
        (SSLServerSocket)
            context
                .getServerSocketFactory()
                .createServerSocket(0, 16, InetAddress.getLoopbackAddress());
    listener.setNeedClientAuth(mutual);
    return TcpProxy.to(server, listener);
  }

  /** A self-signed certificate with its key. */
  private record Identity(Path file, KeyManagerFactory keys, TrustManagerFactory trust) {
    static Identity create(Path file, String name) throws Exception {
      List<String> command = new ArrayList<>();
      command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
      command.addAll(
          List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=" + name));
      command.addAll(List.of("-keystore", file.toString(), "-storepass", PASSWORD));
      assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
      KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
      KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
      keys.init(store, PASSWORD.toCharArray());
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      return new Identity(file, keys, trust);
    }
  }
}
