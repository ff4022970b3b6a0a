package dev.rekindle.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.cluster.SlotHash;
import org.junit.jupiter.api.Test;
import reactor.blockhound.BlockingOperationError;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Other tests would pass for the wrong reason if the fixture's faults did nothing. */
class FixtureTest {
  @Test
  void blockingOnANonBlockingThreadIsAnError() {
    Mono<String> sleeper =
        Mono.fromCallable(() -> {
          Thread.sleep(1);
          return "slept";
        });

    assertThatThrownBy(sleeper.subscribeOn(Schedulers.parallel())::block)
        .hasCauseInstanceOf(BlockingOperationError.class);
  }

  @Test
  void aRestartedServerHasItsPortAndNoData() {
    try (RedisServer server = RedisServer.start()) {
      server.commands().set("k", "v");
      server.freeze();
      server.thaw();
      assertThat(server.commands().get("k")).isEqualTo("v");
      server.restart();
      assertThat(server.commands().get("k")).isNull();
    }
  }

  @Test
  void sentinelFailsOver() {
    try (RedisSentinel redis = RedisSentinel.start()) {
      RedisServer first = redis.primary();
      redis.failover();
      assertThat(redis.replica()).isSameAs(first);
      redis.crashPrimary();
      redis.rejoin();
      assertThat(redis.primary()).isSameAs(first);
    }
  }

  @Test
  void clusterFailsOver() {
    try (RedisCluster redis = RedisCluster.start()) {
      RedisServer first = redis.ownerOf("a");
      first.commands().set("a", "v");
      redis.failover();
      redis.crash(redis.ownerOf("a"));
      redis.rejoin();
      redis.moveSlot(SlotHash.getSlot("a"), redis.ownerOf(0));
      assertThat(redis.ownerOf(0).commands().get("a")).isEqualTo("v");
    }
  }
}
