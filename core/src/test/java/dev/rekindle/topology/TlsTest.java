package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import io.lettuce.core.SslOptions;
import java.net.InetAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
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

  @AutoClose private final RedisServer redis = RedisServer.start();

  @BeforeAll
  static void createCertificates(@TempDir Path directory) throws Exception {
    loopback = Identity.create(directory.resolve("loopback.p12"), "ip:127.0.0.1");
    otherHost = Identity.create(directory.resolve("other.p12"), "dns:other.invalid");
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
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(identity.keys().getKeyManagers(), identity.trust().getTrustManagers(), null);
    SSLServerSocket listener =
        (SSLServerSocket)
            context
                .getServerSocketFactory()
                .createServerSocket(0, 16, InetAddress.getLoopbackAddress());
    listener.setNeedClientAuth(mutual);
    return TcpProxy.to(redis, listener);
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
