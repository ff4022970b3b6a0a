package dev.rekindle.expiry;

import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisSentinel;
import dev.rekindle.testing.RedisServer;

/** The kinds of deployment that the main expiry tests run on. */
enum Topology {
  STANDALONE,
  SENTINEL,
  CLUSTER;

  RedisDeployment shared() {
    return switch (this) {
      case STANDALONE -> RedisServer.shared();
      case SENTINEL -> RedisSentinel.shared();
      case CLUSTER -> RedisCluster.shared();
    };
  }
}
