package dev.rekindle.contract;

import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisSentinel;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;

/** Supplies the matrix that each {@link Promise} of a subclass runs over. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Contract {
  @AutoClose private final Fleet standalone = Fleet.onOwnServer();
  @AutoClose private final Fleet sentinel = Fleet.on(RedisSentinel.shared());
  @AutoClose private final Fleet cluster = Fleet.on(RedisCluster.shared());

  final Stream<Setup> setups() {
    return Setup.combinations().stream()
        .flatMap(options ->
            Stream.of(
                new Setup("standalone", standalone, options),
                new Setup("Sentinel", sentinel, options),
                new Setup("Cluster", cluster, options)));
  }
}
