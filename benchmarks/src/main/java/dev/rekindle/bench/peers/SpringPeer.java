package dev.rekindle.bench.peers;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.cache.BatchStrategies;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveRedisTemplate;
import org.springframework.data.redis.core.ReactiveValueOperations;
import org.springframework.data.redis.serializer.RedisSerializationContext;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * Spring Data Redis on its shared Lettuce connection: the reactive template and the cache manager.
 */
final class SpringPeer implements Client {
  private static final RedisSerializer<Item> SERIALIZER =
      new RedisSerializer<>() {
        @Override
        public byte[] serialize(@Nullable Item value) {
          return Item.CODEC.encode(Objects.requireNonNull(value));
        }

        @Override
        public @Nullable Item deserialize(byte @Nullable [] bytes) {
          return bytes == null ? null : Item.CODEC.decode(bytes);
        }
      };

  private final Disposable.Composite opened = Disposables.composite();
  private final LettuceConnectionFactory connections;

  SpringPeer(Address address) {
    connections =
        address.isCluster()
            ? new LettuceConnectionFactory(new RedisClusterConfiguration(address.primaries()))
            : new LettuceConnectionFactory(address.host(), address.port());
    connections.setEagerInitialization(true);
    connections.afterPropertiesSet();
  }

  private RedisCacheManager cacheManager(String name) {
    return RedisCacheManager.builder(
            RedisCacheWriter.nonLockingRedisCacheWriter(connections, BatchStrategies.scan(1000)))
        .cacheDefaults(
            RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(TTL)
                .computePrefixWith(_ -> name + ":")
                .serializeValuesWith(SerializationPair.fromSerializer(SERIALIZER)))
        .build();
  }

  @Override
  public Store store(String name, Duration ttl) {
    return store(name, ttl, SERIALIZER);
  }

  @Override
  @SuppressWarnings("unchecked") // It reads only what it wrote.
  public Store storeAsItComes(String name) {
    return store(name, TTL, (RedisSerializer<Item>) (RedisSerializer<?>) RedisSerializer.java());
  }

  private Store store(String name, Duration ttl, RedisSerializer<Item> serializer) {
    ReactiveValueOperations<String, Item> values =
        new ReactiveRedisTemplate<>(
                connections,
                RedisSerializationContext.<String, Item>newSerializationContext(
                        RedisSerializer.string())
                    .value(serializer)
                    .build())
            .opsForValue();
    String prefix = name + ":";
    return new Store() {
      @Override
      public Mono<Item> get(Long key) {
        return values.get(prefix + key);
      }

      @Override
      public Mono<?> put(Long key, Item value) {
        return values.set(prefix + key, value, ttl);
      }

      @Override
      public Mono<Map<Long, Item>> getAll(List<Long> keys) {
        return values
            .multiGet(keys.stream().map(key -> prefix + key).toList())
            .map(found -> Store.pair(keys, found::get));
      }

      // Blocks: Cache.clear() would return before the entries are gone.
      @Override
      public Mono<?> clear() {
        return Mono.fromCallable(
            Objects.requireNonNull(cacheManager(name).getCache(name))::invalidate);
      }
    };
  }

  @Override
  public LongFunction<@Nullable Item> blocking(String name, Lookup database) {
    Annotated application = Annotated.on(cacheManager(name), Annotated.Mode.PLAIN, database);
    opened.add(application::close);
    return application.blocking();
  }

  @Override
  public Lookup annotated(String name, Annotated.Mode mode, Lookup database) {
    Annotated application = Annotated.on(cacheManager(name), mode, database);
    opened.add(application::close);
    return application.lookup();
  }

  @Override
  public void close() {
    opened.dispose();
    connections.destroy();
  }
}
