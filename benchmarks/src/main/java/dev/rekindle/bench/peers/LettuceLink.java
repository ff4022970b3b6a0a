package dev.rekindle.bench.peers;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.reactive.RedisReactiveCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.reactive.RedisAdvancedClusterReactiveCommands;
import io.lettuce.core.cluster.api.reactive.RedisClusterReactiveCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.util.concurrent.TimeUnit;

/** One shared Lettuce connection of byte arrays, to a single server or a Cluster. */
record LettuceLink(
    AbstractRedisClient client,
    StatefulConnection<byte[], byte[]> connection,
    RedisClusterReactiveCommands<byte[], byte[]> commands) {

  static LettuceLink open(Address address, boolean consolidateFlushes) {
    ClientResources.Builder resources = ClientResources.builder();
    if (consolidateFlushes) {
      resources.nettyCustomizer(
          new NettyCustomizer() {
            @Override
            public void afterChannelInitialized(Channel channel) {
              channel.pipeline().addFirst(new FlushConsolidationHandler(256, true));
            }
          });
    }
    if (address.isCluster()) {
      RedisClusterClient client = RedisClusterClient.create(resources.build(), address.uri());
      var connection = client.connect(ByteArrayCodec.INSTANCE);
      return new LettuceLink(
          client, connection, connection.commands(RedisAdvancedClusterReactiveCommands.factory()));
    }
    RedisClient client = RedisClient.create(resources.build(), address.uri());
    var connection = client.connect(ByteArrayCodec.INSTANCE);
    return new LettuceLink(
        client, connection, connection.commands(RedisReactiveCommands.factory()));
  }

  void close() {
    connection.close();
    client.shutdown(0, 2, TimeUnit.SECONDS);
    client.getResources().shutdown(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
