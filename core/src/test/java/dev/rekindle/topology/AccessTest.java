package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.protocol.RedisHandshakeHandler;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** Users, rights and server versions. A mistake in them must never pass for an outage. */
class AccessTest {
  private static final String USER = "rekindle";
  private static final String PASSWORD = "s3cret";

  @AutoClose private final RedisServer redis = RedisServer.start("--requirepass", "admin");

  @BeforeEach
  void createUser() throws IOException {
    grantDocumentedAcl(redis);
  }

  @Test
  void theDocumentedAclIsEnoughForEveryFeature() {
    try (Rekindle rekindle = connect(as(PASSWORD, redis) + "/2")) {
      Tour.take(rekindle);
    }

    assertNothingNeededWasDenied(redis);
  }

  @Test
  void theFirstVersionsAclWhichLacksGetrangeAndRenameIsEnoughToo() {
    redis.call("ACL", "SETUSER", USER, "-getrange", "-rename");

    try (Rekindle rekindle = connect(as(PASSWORD, redis))) {
      Tour.take(rekindle);
    }

    assertThat(redis.commands().aclLog())
        .map(denial -> denial.get("object"))
        .contains("getrange", "rename");
  }

  @Test
  void theDocumentedAclIsEnoughOnACluster() throws IOException {
    try (RedisCluster cluster = RedisCluster.startWithoutReplicas()) {
      for (RedisServer node : cluster.nodes()) {
        grantDocumentedAcl(node);
      }
      try (Rekindle rekindle = connect(as(PASSWORD, cluster.nodes().get(0)))) {
        Tour.take(rekindle);
      }

      cluster.nodes().forEach(AccessTest::assertNothingNeededWasDenied);
    }
  }

  /** Lettuce tries two optional subcommands, which Redis 6.2 logs without their names. */
  private static void assertNothingNeededWasDenied(RedisServer server) {
    assertThat(server.commands().aclLog())
        .map(denial -> denial.get("object"))
        .isSubsetOf("client", "client|setinfo", "client|maint_notifications");
  }

  @Test
  void aPasswordWithoutAUserIsTheDefaultUsers() {
    try (Rekindle rekindle = connect(redis.uri())) {
      result(strings(rekindle, "c").build().put("a", "b"));
    }

    assertThat(redis.commands().exists("shop:c:a")).isOne();
  }

  @Test
  void aWrongPasswordIsNamedButNotQuoted() {
    try (Rekindle rekindle = connect(as("hunter2", redis))) {
      assertSetupError(rekindle, "WRONGPASS");
      assertThatThrownBy(() -> result(rekindle.ping()))
          .isInstanceOf(RedisSetupException.class)
          .satisfies(error -> assertThat(stackTrace(error)).doesNotContain("hunter2"));
      StepVerifier.create(strings(rekindle, "due").reliableExpiry().build().expirations())
          .expectError(RedisSetupException.class)
          .verify(Clients.PATIENCE);
    }
  }

  @Test
  void aHandshakeWhoseErrorLettuceLosesIsTriedAgain() {
    AtomicBoolean first = new AtomicBoolean(true);
    // As when the connection is closed before Lettuce has asked for the outcome.
    NettyCustomizer losingOnce =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel channel) {
            if (first.getAndSet(false)) {
              channel.pipeline().remove(RedisHandshakeHandler.class);
            }
          }
        };
    ClientResources resources = ClientResources.builder().nettyCustomizer(losingOnce).build();
    try (Rekindle rekindle =
        patient().uri("redis://" + redis).clientResources(resources).connect()) {
      assertSetupError(rekindle, "NOAUTH");
    } finally {
      resources.shutdown().syncUninterruptibly();
    }
  }

  @Test
  void aMissingPasswordIsNamed() {
    try (Rekindle rekindle = connect("redis://" + redis)) {
      assertSetupError(rekindle, "NOAUTH");
    }
  }

  @Test
  void serviceStartsOnceThePasswordIsRight() {
    try (Rekindle rekindle = connect(as("next", redis))) {
      assertSetupError(rekindle, "WRONGPASS");
      redis.call("ACL", "SETUSER", USER, ">next");
      result(strings(Clients.ready(rekindle), "c").build().put("a", "b"));

      assertThat(redis.commands().exists("shop:c:a")).isOne();
    }
  }

  /**
   * Redis words a refusal inside a script differently in each version, and 6.2 names no command.
   */
  @ParameterizedTest
  @CsvSource({
    "-mget, mget",
    "-@scripting, eval",
    "-time, time",
    "-set, permission|can't run this command",
    "resetkeys, key"
  })
  void aMissingRightIsNamed(String change, String expected) {
    redis.call("ACL", "SETUSER", USER, change);
    try (Rekindle rekindle = connect(as(PASSWORD, redis))) {
      assertSetupError(rekindle, expected);
    }
  }

  @Test
  void aRightWithdrawnLaterIsNamedToo() {
    try (Rekindle rekindle = connect(as(PASSWORD, redis))) {
      result(strings(rekindle, "c").build().put("other", "b"));
      redis.call("ACL", "SETUSER", USER, "-mget");

      assertSetupError(rekindle, "mget");
    }
  }

  /** Before 6.0 a server has no {@code HELLO}, and answers as this one does. */
  @Test
  void aServerThatIsTooOldIsNamedWithoutQuotingThePassword() {
    try (RedisServer old = RedisServer.start("--rename-command", "HELLO", "");
        Rekindle rekindle = connect(as("hunter2", old))) {
      assertSetupError(rekindle, "6\\.2");
      assertThatThrownBy(() -> result(rekindle.ping()))
          .satisfies(error -> assertThat(stackTrace(error)).doesNotContain("hunter2"));
    }
  }

  @Test
  void withoutTrackingOnlyTheNearCacheIsRefused() {
    redis.call("ACL", "SETUSER", USER, "-client");
    try (Rekindle rekindle = connect(as(PASSWORD, redis));
        Rekindle other = connect(as(PASSWORD, redis))) {
      Mono<String> slow = Mono.just("first").delayElement(Duration.ofMillis(300));
      var holder = strings(other, "c").build().get("a", key -> slow).toFuture();
      eventually().until(() -> redis.commands().exists("shop:c:a") == 1);

      assertThat(result(strings(rekindle, "c").build().get("a", Mono::just))).isEqualTo("first");
      assertThat(holder.join()).isEqualTo("first");
      assertThatThrownBy(() -> result(strings(rekindle, "near").nearCache(10).build().get("a")))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining("TRACKING");
    }
  }

  @Test
  void aRightThatIsGrantedLaterTakesEffectOnOpenConnections() {
    redis.call("ACL", "SETUSER", USER, "-client", "-info");
    try (Rekindle rekindle = connect(as(PASSWORD, redis))) {
      ReactiveCache<String, String> near = strings(rekindle, "c").nearCache(10).build();
      Mono<Void> reliably = strings(rekindle, "due").reliableExpiry().build().put("a", "b");
      assertThatThrownBy(() -> result(near.get("a"))).hasMessageContaining("TRACKING");
      assertThatThrownBy(() -> result(reliably)).hasMessageContaining("+info");

      redis.call("ACL", "SETUSER", USER, "+client|tracking", "+info");

      eventually()
          .ignoreException(RedisSetupException.class)
          .until(() -> result(near.get("a", Mono::just).then(reliably).thenReturn(true)));
      Tour.take(rekindle);
    }
  }

  @Test
  void eachNewConnectionTakesTheCurrentCredentials() {
    AtomicReference<String> password = new AtomicReference<>(PASSWORD);
    try (Rekindle rekindle =
        connect(Mono.fromSupplier(() -> RedisCredentials.just(USER, password.get())))) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      result(cache.put("a", "before"));

      redis.call("ACL", "SETUSER", USER, ">rotated");
      password.set("rotated");
      redis.call("ACL", "SETUSER", USER, "<" + PASSWORD);
      assertThat(redis.call("CLIENT", "KILL", "USER", USER)).isNotEqualTo(0L);
      insist(cache.put("a", "after"));

      assertThat(result(cache.get("a"))).isEqualTo("after");
    }
  }

  @Test
  void aCredentialsSourceThatFailsIsAskedAgain() {
    AtomicInteger asked = new AtomicInteger();
    Mono<RedisCredentials> flaky =
        Mono.defer(() ->
            asked.incrementAndGet() < 3
                ? Mono.error(new IllegalStateException("the vault is restarting"))
                : Mono.just(RedisCredentials.just(USER, PASSWORD)));
    try (Rekindle rekindle = Clients.ready(connect(flaky))) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("shop:c:a")).isOne();
    }
  }

  private static void assertSetupError(Rekindle rekindle, String cause) {
    ReactiveCache<String, String> cache = strings(rekindle, "c").build();
    // More than once: a breaker must not turn the second failure into a fallback.
    for (int call = 0; call < 3; call++) {
      assertThatThrownBy(() -> result(cache.get("a", Mono::just)))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageFindingMatch("(?i)" + cause);
    }
  }

  private static String stackTrace(Throwable error) {
    StringWriter text = new StringWriter();
    error.printStackTrace(new PrintWriter(text));
    return text.toString();
  }

  private static String as(String password, RedisServer server) {
    return "redis://" + USER + ":" + password + "@" + server;
  }

  private static Rekindle connect(String uri) {
    return patient().uri(uri).keyPrefix("shop:").connect();
  }

  private Rekindle connect(Mono<RedisCredentials> credentials) {
    return patient().uri("redis://" + redis).keyPrefix("shop:").credentials(credentials).connect();
  }

  /** Runs the command as it stands in the manual. */
  private static void grantDocumentedAcl(RedisServer server) throws IOException {
    String page = Files.readString(Path.of("..", "docs", "connecting.md"));
    int start = page.indexOf("SETUSER " + USER);
    server.call("ACL", page.substring(start, page.indexOf("```", start)).strip().split("\\s+"));
  }
}
