package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.connected;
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
import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisSentinel;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.RedisURI;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

class SentinelTest {
  @AutoClose private final RedisSentinel redis = RedisSentinel.start();

  @Test
  void aSentinelThatIsDownIsPassedOver() {
    try (Port dead = Port.reserve();
        Rekindle rekindle =
            patient()
                .uri(redis.uri().replace("//", "//" + Port.LOOPBACK + ":" + dead.number() + ","))
                .connect()) {
      Tour.take(rekindle);

      assertThat(redis.primary().commands().exists("near:a")).isOne();
    }
  }

  @Test
  void theUrisUserAndDatabaseApplyToThePrimary() {
    redis.primary().call("ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all");
    try (Rekindle rekindle =
        connected(redis.uri().replace("//", "//app:pw@").replace("#", "/2#"))) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.primary().info("db2")).startsWith("keys=");
      assertThat(redis.primary().commands().clientList()).contains("user=app");
    }
  }

  @Test
  void anUnknownPrimaryNameIsASetupError() {
    try (Rekindle rekindle = patient().uri(redis.uri() + "-typo").connect()) {
      assertThatThrownBy(() -> result(strings(rekindle, "c").build().get("a", Mono::just)))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContaining(RedisSentinel.NAME + "-typo");
    }
  }

  @Test
  void losingEverySentinelIsNoOutage() {
    RedisServer primary = redis.primary();
    try (Rekindle rekindle = connected(redis.uri())) {
      redis.sentinel().kill();
      Tour.take(rekindle);

      assertThat(primary.commands().exists("near:a")).isOne();
    }
  }

  @Test
  void dataAndExpiryStreamsSurviveACrashOfThePrimary() {
    try (Rekindle rekindle = connected(redis.uri())) {
      Survivors survivors = new Survivors(rekindle, redis);

      redis.crashPrimary();

      survivors.verify();
    }
  }

  @Test
  void aPrimaryThatFreezesIsLeftForItsReplica() {
    try (Rekindle rekindle = Clients.withDefaults(redis.uri())) {
      Survivors survivors = new Survivors(rekindle, redis);

      redis.primary().freeze();
      redis.electReplica();

      survivors.verify();
    }
  }

  @Test
  void aSentinelCanHaveAUserOfItsOwnWithTheDocumentedRights() {
    RedisServer sentinel = redis.sentinel();
    sentinel.call(
        "ACL",
        "SETUSER",
        "finder",
        "on",
        ">pw",
        "+hello",
        "+client|setname",
        "+sentinel|get-master-addr-by-name");
    sentinel.call("ACL", "SETUSER", "default", "resetpass", ">admin");
    RedisURI uri = RedisURI.create(redis.uri());
    uri.getSentinels().get(0).setAuthentication("finder", "pw");
    try (Rekindle rekindle = patient().uri(uri).connect()) {
      result(strings(rekindle, "c").build().put("a", "b"));

      assertThat(redis.primary().commands().exists("c:a")).isOne();
    }
  }

  /** Nothing tells the old primary's clients: it stays up, takes writes and sends no push. */
  @Test
  void aPrimaryThatSentinelReplacedIsLeftBeforeItIsDemoted() {
    RedisServer old = redis.primary();
    try (Rekindle reader = connected(redis.uri())) {
      ReactiveCache<String, String> near = strings(reader, "c").nearCache(10).build();
      result(near.put("a", "old"));
      eventually().until(() -> "old".equals(result(near.get("a"))) && near.stats().nearHits() > 0);
      // Sentinel would otherwise demote it and close its connections after some ten seconds.
      old.call("ACL", "SETUSER", "default", "-slaveof", "-replicaof");

      redis.promoteReplica();
      try (Rekindle writer = connected(redis.uri())) {
        insist(strings(writer, "c").build().put("a", "new"));
      }

      eventually().until(() -> "new".equals(result(near.get("a"))));
      insist(near.put("b", "moved"));
      assertThat(redis.primary().commands().exists("c:b")).isOne();
      assertThat(old.info("role")).isEqualTo("master");
    }
  }
}
