package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.awaitOutage;
import static dev.rekindle.topology.Clients.connected;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.insist;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisServer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ClusterFailoverTest {
  @AutoClose private static final RedisCluster CLUSTER = RedisCluster.start();

  @AfterEach
  void reset() {
    CLUSTER.rejoin();
    CLUSTER.primaries().forEach(primary -> primary.commands().flushall());
  }

  @Test
  void aReplicaIsAsGoodASeedAsAnyNode() {
    try (Rekindle rekindle = connected(CLUSTER.partnerOf(CLUSTER.ownerOf(0)).uri())) {
      Tour.take(rekindle);
    }
  }

  @Test
  void dataAndExpiryStreamsSurviveAPlannedFailover() {
    try (Rekindle rekindle = connected(CLUSTER.uri())) {
      Survivors survivors = new Survivors(rekindle, CLUSTER);

      CLUSTER.failover(CLUSTER.ownerOf(0));

      survivors.verify();
    }
  }

  @Test
  void dataAndExpiryStreamsSurviveACrashOfTheSeed() {
    RedisServer seed = CLUSTER.ownerOf(0);
    try (Rekindle rekindle = connected(seed.uri())) {
      Survivors survivors = new Survivors(rekindle, CLUSTER);

      CLUSTER.crash(seed);

      survivors.verify();
      eventually().until(rekindle::isAvailable);
      insist(strings(rekindle, "kept").build().clear());
    }
  }

  @Test
  void aSeedThatFreezesIsLeftForItsReplica() {
    RedisServer seed = CLUSTER.ownerOf(0);
    try (Rekindle rekindle = Clients.withDefaults(seed.uri())) {
      Survivors survivors = new Survivors(rekindle, CLUSTER);

      seed.freeze();
      CLUSTER.electReplicaOf(seed);

      survivors.verify();
      insist(strings(rekindle, "kept").build().clear());
    } finally {
      seed.kill();
    }
  }

  @Test
  void aDeadPrimaryTakesOnlyItsOwnKeysOutOfService() {
    List<String> keys = Tour.keys(300);
    try (Rekindle rekindle = connected(CLUSTER.uri())) {
      ReactiveCache<String, String> cache = strings(rekindle, "c").build();
      result(cache.putAll(Tour.echo(keys)));
      RedisServer victim = CLUSTER.ownerOf(0);
      long lost = victim.commands().keys("c:*").size();

      victim.kill();
      awaitOutage(rekindle);

      Flux<String> reads =
          Flux.fromIterable(keys).flatMap(key -> cache.get(key, k -> Mono.just("loaded")));
      assertThat(result(reads.filter("loaded"::equals).count())).isEqualTo(lost).isPositive();
      Flux<Boolean> failures =
          Flux.fromIterable(keys)
              .flatMap(key ->
                  cache
                      .put(key, "new")
                      .cast(Boolean.class)
                      .onErrorReturn(RedisUnavailableException.class, true));
      assertThat(result(failures.count())).isEqualTo(lost);
    }
  }
}
