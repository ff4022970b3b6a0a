package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.patient;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.IoThreadAccess;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class ConnectingTest {
  @AutoClose
  private final RedisServer redis =
      RedisServer.start(dir -> List.of("--unixsocket", dir.resolve("redis.sock").toString()));

  @Test
  void theUrisDatabaseHoldsEverythingAlsoAfterAReconnect() {
    try (Rekindle rekindle = connected(redis.uri() + "/3")) {
      redis.call("CLIENT", "KILL", "TYPE", "normal");
      Clients.insist(strings(rekindle, "first").build().put("a", "b"));
      Tour.take(ready(rekindle));

      assertThat(redis.info("db3")).startsWith("keys=");
      assertThat(redis.info("db0")).isEmpty();
    }
  }

  @Test
  void aNearCacheIsNotFedFromAnotherDatabase() {
    try (Rekindle one = connected(redis.uri() + "/1");
        Rekindle two = connected(redis.uri() + "/2")) {
      result(strings(one, "c").build().put("a", "one"));
      result(strings(two, "c").build().put("a", "two"));

      assertThat(result(strings(one, "c").nearCache(10).build().get("a"))).isEqualTo("one");
    }
  }

  @Test
  void aDatabaseThatDoesNotExistIsASetupError() {
    try (Rekindle rekindle = patient().uri(redis.uri() + "/99").connect()) {
      assertThatThrownBy(() -> result(strings(rekindle, "c").build().get("a", Mono::just)))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining("DB index");
    }
  }

  @Test
  void everyKeyCarriesThePrefixAndOtherKeysAreLeftAlone() {
    redis.commands().set("tagged:k1", "someone else's");
    try (Rekindle rekindle = patient().uri(redis.uri()).keyPrefix("shop:").connect()) {
      Tour.take(rekindle);
    }

    assertThat(redis.commands().getdel("tagged:k1")).isEqualTo("someone else's");
    assertThat(redis.commands().keys("*")).isNotEmpty().allMatch(key -> key.startsWith("shop:"));
  }

  @Test
  void aPartitionCountSpreadsKeysOverThatManyHashTags() {
    try (Rekindle rekindle = patient().uri(redis.uri()).partitions(4).connect()) {
      Tour.take(rekindle);
      result(strings(rekindle, "spread").build().putAll(Tour.echo(Tour.keys(400))));
    }

    assertThat(
            redis.commands().keys("spread:*").stream()
                .map(key -> key.split("[{}]", -1)[1])
                .distinct())
        .hasSize(4);
  }

  @Test
  void aHostNameIsResolvedWithoutBlockingTheIoThread() {
    try (Rekindle rekindle = patient().uri("redis://localhost:" + redis.port()).connect()) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("c:a")).isOne();
    }
  }

  @Test
  void aSeedThatRefusesConnectionsIsPassedOver() {
    try (Port dead = Port.reserve();
        Rekindle rekindle =
            patient()
                .uri("redis://" + Port.LOOPBACK + ":" + dead.number())
                .uri(redis.uri())
                .connect()) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("c:a")).isOne();
    }
  }

  @Test
  void aSeedThatIsSilentIsPassedOver() {
    try (RedisServer frozen = RedisServer.start()) {
      frozen.freeze();
      try (Rekindle rekindle = Rekindle.builder().uri(frozen.uri()).uri(redis.uri()).connect()) {
        Clients.insist(strings(rekindle, "c").build().put("a", "b"));

        assertThat(redis.commands().exists("c:a")).isOne();
      }
    }
  }

  @Test
  void aSeedThatIsAReplicaIsPassedOver() {
    try (RedisServer replica =
            RedisServer.start("--replicaof", redis.host(), Integer.toString(redis.port()));
        Rekindle rekindle = patient().uri(replica.uri()).uri(redis.uri()).connect()) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.commands().exists("c:a")).isOne();
    }
  }

  @Test
  void sharedResourcesCarrySeveralClientsAndOutliveThem() {
    ClientResources resources = DefaultClientResources.create();
    IoThreadAccess ioThread = new IoThreadAccess();
    try (Rekindle staying =
        ioThread.into(patient()).uri(redis.uri()).clientResources(resources).connect()) {
      ReactiveCache<String, String> cache = strings(staying, "c").build();
      try (Rekindle leaving = patient().uri(redis.uri()).clientResources(resources).connect()) {
        Tour.take(leaving);
      }

      result(cache.get("a", Mono::just));
      String thread =
          CompletableFuture.supplyAsync(() -> Thread.currentThread().getName(), ioThread).join();

      assertThat(thread).startsWith("lettuce-");
      assertThat(redis.commands().exists("c:a")).isOne();
      assertThat(resources.eventExecutorGroup().isShuttingDown()).isFalse();
    } finally {
      resources.shutdown().syncUninterruptibly();
    }
  }

  @Test
  void aUnixSocketCarriesEveryFeature() {
    try (ChildJvm child = ChildJvm.start(OverSocket.class, socketUri())) {
      child.awaitLine("toured");

      assertThat(
              redis.commands().clientList().lines().filter(line -> line.contains("name=rekindle")))
          .isNotEmpty()
          .allMatch(line -> line.contains("redis.sock"));
    }
  }

  @Test
  void aUnixSocketWithoutANativeTransportNamesWhatIsMissing() {
    assertThatThrownBy(
            () -> {
              try (Rekindle rekindle = patient().uri(socketUri()).connect()) {
                result(strings(rekindle, "c").build().get("a", Mono::just));
              }
            })
        .hasMessageContaining("epoll");
  }

  @Test
  void aMalformedUriIsRefusedWithoutQuotingItsPassword() {
    assertThatThrownBy(() -> Rekindle.connect("redis://user:hunter 2@" + redis))
        .isInstanceOf(IllegalArgumentException.class)
        .satisfies(error -> assertThat(error).hasNoCause().hasMessageNotContaining("hunter"));
  }

  private String socketUri() {
    return "redis-socket://" + redis.directory().resolve("redis.sock");
  }

  /** Runs in a JVM that has Netty's native transport turned on. */
  static final class OverSocket {
    public static void main(String[] args) throws Exception {
      try (Rekindle rekindle = patient().uri(args[0]).connect()) {
        Tour.take(rekindle);
        System.out.println("toured");
        System.exit(System.in.read());
      }
    }
  }
}
