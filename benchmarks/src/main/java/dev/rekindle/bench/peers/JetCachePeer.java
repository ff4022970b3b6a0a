package dev.rekindle.bench.peers;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheResult;
import com.alicp.jetcache.CacheValueHolder;
import com.alicp.jetcache.MultiLevelCacheBuilder;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** JetCache's asynchronous API on Lettuce, with no statistics and no broadcasts. */
final class JetCachePeer implements Client {
  private final LettuceLink link;

  JetCachePeer(Address address) {
    link = LettuceLink.open(address, false);
  }

  /** The shared codec's bytes, after the one field of its holder that JetCache needs. */
  private static byte[] encode(Object stored) {
    CacheValueHolder<?> holder = (CacheValueHolder<?>) stored;
    byte[] value = Item.CODEC.encode((Item) holder.getValue());
    return ByteBuffer.allocate(Long.BYTES + value.length)
        .putLong(holder.getExpireTime())
        .put(value)
        .array();
  }

  private static Object decode(byte[] bytes) {
    CacheValueHolder<Item> holder = new CacheValueHolder<>();
    holder.setExpireTime(ByteBuffer.wrap(bytes).getLong());
    holder.setValue(Item.CODEC.decode(Arrays.copyOfRange(bytes, Long.BYTES, bytes.length)));
    return holder;
  }

  private Cache<Long, Item> remote(String name, Duration ttl) {
    return builder(name, ttl)
        .valueEncoder(JetCachePeer::encode)
        .valueDecoder(JetCachePeer::decode)
        .buildCache();
  }

  private RedisLettuceCacheBuilder.RedisLettuceCacheBuilderImpl builder(String name, Duration ttl) {
    return RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
        .redisClient(link.client())
        .connection(link.connection())
        .keyPrefix(name + ":")
        .keyConvertor(String::valueOf)
        .expireAfterWrite(ttl.toMillis(), TimeUnit.MILLISECONDS);
  }

  private static <R extends CacheResult> Mono<R> whenDone(Supplier<R> call) {
    return Mono.create(sink -> {
      R result = call.get();
      var _ =
          result
              .future()
              .whenComplete((_, error) -> {
                if (error == null) {
                  sink.success(result);
                } else {
                  sink.error(error);
                }
              });
    });
  }

  @Override
  public Store store(String name, Duration ttl) {
    return storeOf(remote(name, ttl));
  }

  @Override
  public Store storeAsItComes(String name) {
    return storeOf(builder(name, TTL).buildCache());
  }

  private static Store storeOf(Cache<Long, Item> cache) {
    return new Store() {
      @Override
      public Mono<Item> get(Long key) {
        return whenDone(() -> cache.GET(key)).mapNotNull(result -> result.getValue());
      }

      @Override
      public Mono<?> put(Long key, Item value) {
        return whenDone(() -> cache.PUT(key, value))
            .handle((result, sink) -> {
              if (!result.isSuccess()) {
                sink.error(new IllegalStateException(result.getMessage()));
              }
            });
      }

      @Override
      public Mono<Map<Long, Item>> getAll(List<Long> keys) {
        return whenDone(() -> cache.GET_ALL(new HashSet<>(keys)))
            .map(result -> result.unwrapValues());
      }
    };
  }

  /** The two-level cache has only a blocking read, which costs nothing while it hits. */
  @Override
  public Lookup near(String name, Lookup database) {
    Cache<Long, Item> local =
        CaffeineCacheBuilder.createCaffeineCacheBuilder()
            .limit(NEAR_ENTRIES)
            .expireAfterWrite(TTL.toMillis(), TimeUnit.MILLISECONDS)
            .buildCache();
    Cache<Long, Item> both =
        MultiLevelCacheBuilder.createMultiLevelCacheBuilder()
            .addCache(local, remote(name, TTL))
            .expireAfterWrite(TTL.toMillis(), TimeUnit.MILLISECONDS)
            .buildCache();
    return LocalPeer.readThrough(both::get, both::put, database);
  }

  @Override
  public void close() {
    link.close();
  }
}
