package dev.rekindle.bench.peers;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.epoll.Epoll;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.RMapCache;
import org.redisson.api.RedissonClient;
import org.redisson.api.map.event.EntryExpiredListener;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.client.codec.BaseCodec;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.Decoder;
import org.redisson.client.protocol.Encoder;
import org.redisson.codec.CompositeCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.config.ReadMode;
import org.redisson.config.TransportMode;
import reactor.core.publisher.Mono;

/**
 * Redisson's asynchronous API in a {@code Mono}. Its reactive API is a reflective proxy over the
 * same calls.
 */
final class RedissonPeer implements Client {
  /** Smaller batches drain a backlog more slowly, and larger ones cost Redis more for each key. */
  private static final int CLEAN_UP_KEYS = 20_000;

  private static final BaseCodec VALUES = adapt(Item.CODEC);
  private static final CompositeCodec ENTRIES =
      new CompositeCodec(LongCodec.INSTANCE, VALUES, VALUES);
  private static final CompositeCodec JSON_ENTRIES =
      new CompositeCodec(LongCodec.INSTANCE, adapt(Item.JSON), adapt(Item.JSON));

  enum Style {
    MAPS,
    BUCKETS,
    EAGER_CLEAN_UP
  }

  private final RedissonClient redisson;
  private final Style style;

  RedissonPeer(Address address, Style style) {
    this.style = style;
    Config config = new Config();
    config.setTransportMode(Epoll.isAvailable() ? TransportMode.EPOLL : TransportMode.NIO);
    config.setNettyThreads(Runtime.getRuntime().availableProcessors());
    config.setReferenceEnabled(false);
    config.setUseThreadClassLoader(false);
    BaseConfig<?> servers =
        address.isCluster()
            ? config.useClusterServers().addNodeAddress(address.uri()).setReadMode(ReadMode.MASTER)
            : config.useSingleServer().setAddress(address.uri());
    if (style == Style.EAGER_CLEAN_UP) {
      // With no delay the clean-up runs on every tick of Redisson's timer, and this retry delay
      // gives the shortest tick there is, 10 ms.
      config.setMinCleanUpDelay(0).setMaxCleanUpDelay(0).setCleanUpKeysAmount(CLEAN_UP_KEYS);
      servers.setRetryDelay(new ConstantDelay(Duration.ofMillis(520)));
    }
    redisson = Redisson.create(config);
  }

  private static BaseCodec adapt(dev.rekindle.Codec<Item> codec) {
    Decoder<Object> decoder = (buffer, _) -> codec.decode(ByteBufUtil.getBytes(buffer));
    Encoder encoder = value -> Unpooled.wrappedBuffer(codec.encode((Item) value));
    return new BaseCodec() {
      @Override
      public Decoder<Object> getValueDecoder() {
        return decoder;
      }

      @Override
      public Encoder getValueEncoder() {
        return encoder;
      }
    };
  }

  @Override
  public Store storeAsItComes(String name) {
    return new Buckets(name + ":", TTL, redisson.getConfig().getCodec());
  }

  private static <T> Mono<T> mono(Supplier<CompletionStage<T>> call) {
    return Mono.fromCompletionStage(call);
  }

  @Override
  public Store store(String name, Duration ttl) {
    return style == Style.BUCKETS
        ? new Buckets(name + ":", ttl, VALUES)
        : new MapCache(redisson.getMapCache(name, ENTRIES), ttl);
  }

  /** Entries have no TTL here: the local cached map with TTLs is in the paid edition. */
  @Override
  public Lookup near(String name, Lookup database) {
    RLocalCachedMap<Long, Item> map =
        redisson.getLocalCachedMap(
            LocalCachedMapOptions.<Long, Item>name(name).codec(ENTRIES).useObjectAsCacheKey(true));
    return LocalPeer.readThrough(map::get, map::fastPut, database);
  }

  @Override
  public Expiring expiring(String name) {
    // Redisson discards what expires while nobody listens. Holding the latch that its instances
    // take before a clean-up lets a backlog build up.
    RBucket<String> latch =
        redisson.getBucket(
            "redisson__execute_task_once_latch:{" + name + "}", StringCodec.INSTANCE);
    latch.set("1");
    RMapCache<Long, Item> map = redisson.getMapCache(name, JSON_ENTRIES);
    return new Expiring() {
      @Override
      public Mono<?> write(List<Item> items, Instant deadline) {
        return mono(() -> {
          Map<Long, Item> entries =
              items.stream().collect(Collectors.toMap(Item::id, item -> item));
          long ttl = Math.max(1, deadline.toEpochMilli() - System.currentTimeMillis());
          return map.putAllAsync(entries, ttl, TimeUnit.MILLISECONDS);
        });
      }

      @Override
      public void listen(LongConsumer arrived, LongConsumer settled) {
        map.addListener(
            (EntryExpiredListener<Long, Item>)
                event -> {
                  arrived.accept(event.getValue().id());
                  settled.accept(event.getValue().id());
                });
        latch.delete();
      }
    };
  }

  @Override
  public void close() {
    redisson.shutdown(0, 2, TimeUnit.SECONDS);
  }

  private record MapCache(RMapCache<Long, Item> map, Duration ttl) implements Store {
    @Override
    public Mono<Item> get(Long key) {
      return mono(() -> map.getAsync(key));
    }

    @Override
    public Mono<?> put(Long key, Item value) {
      return mono(() -> map.fastPutAsync(key, value, ttl.toMillis(), TimeUnit.MILLISECONDS));
    }

    @Override
    public Mono<Item> getOrLoadOnce(Long key, Lookup database) {
      return mono(() -> map.getWithLeaseAsync(key, LEASE))
          .flatMap(read -> {
            if (!read.isCacheMiss()) {
              return Mono.just(read.getValue());
            }
            if (!read.isLeaseAcquired()) {
              return Mono.delay(POLL).flatMap(_ -> getOrLoadOnce(key, database));
            }
            return database
                .apply(key)
                .flatMap(value ->
                    mono(() -> map.putWithLeaseAsync(key, value, ttl, read.getLeaseToken()))
                        .thenReturn(value));
          });
    }

    @Override
    public Mono<Map<Long, Item>> getAll(List<Long> keys) {
      return mono(() -> map.getAllAsync(new HashSet<>(keys)));
    }

    @Override
    public Mono<?> clear() {
      return mono(map::deleteAsync);
    }
  }

  /** One string for each entry: Redisson's fastest way to a value with a TTL. */
  private final class Buckets implements Store {
    private final Codec codec;
    private final String prefix;
    private final Duration ttl;

    Buckets(String prefix, Duration ttl, Codec codec) {
      this.codec = codec;
      this.prefix = prefix;
      this.ttl = ttl;
    }

    private RBucket<Item> bucket(Long key) {
      return redisson.getBucket(prefix + key, codec);
    }

    @Override
    public Mono<Item> get(Long key) {
      return mono(() -> bucket(key).getAsync());
    }

    @Override
    public Mono<?> put(Long key, Item value) {
      return mono(() -> bucket(key).setAsync(value, ttl));
    }

    @Override
    public Mono<Map<Long, Item>> getAll(List<Long> keys) {
      String[] names = keys.stream().map(key -> prefix + key).toArray(String[]::new);
      return mono(() -> redisson.getBuckets(codec).<Item>getAsync(names))
          .map(found -> Store.pair(keys, i -> found.get(names[i])));
    }
  }
}
