package dev.rekindle.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.cluster.api.reactive.RedisClusterReactiveCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongConsumer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The usual recipes, written by hand on Lettuce's reactive API. */
final class LettucePeer implements Client {
  private static final String UNLOCK =
      "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

  private final LettuceLink link;
  private final RedisClusterReactiveCommands<byte[], byte[]> redis;
  private final String unlockSha;

  LettucePeer(Address address, boolean consolidateFlushes) {
    link = LettuceLink.open(address, consolidateFlushes);
    redis = link.commands();
    unlockSha = Objects.requireNonNull(redis.scriptLoad(UNLOCK).block());
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  @Override
  public Store store(String name, Duration ttl) {
    return new Strings(name, ttl);
  }

  /** A set of keys for each tag. Nothing here is atomic, and no load in flight is voided. */
  @Override
  public Tagged tagged(String name) {
    Strings entries = new Strings(name, TTL);
    return new Tagged() {
      @Override
      public Mono<Item> get(Long key) {
        return entries.get(key);
      }

      @Override
      public Mono<?> put(Long key, Item value) {
        return Mono.when(
            redis.sadd(index(Tagged.tagOf(key)), entries.key(key)), entries.put(key, value));
      }

      @Override
      public Mono<?> invalidate(String tag) {
        return redis
            .smembers(index(tag))
            .concatWithValues(index(tag))
            .collectList()
            .flatMap(LettucePeer.this::unlink);
      }

      private byte[] index(String tag) {
        return bytes(name + "#" + tag);
      }
    };
  }

  private Mono<Long> unlink(List<byte[]> keys) {
    return keys.isEmpty() ? Mono.empty() : redis.unlink(keys.toArray(byte[][]::new));
  }

  /** Keyspace notifications, which carry the key and no value. */
  @Override
  public Expiring expiring(String name) {
    Strings entries = new Strings(name, TTL);
    return new Expiring() {
      @Override
      public Mono<?> write(List<Item> items, Instant deadline) {
        SetArgs until = SetArgs.Builder.pxAt(deadline);
        return Flux.fromIterable(items)
            .flatMap(item -> redis.set(entries.key(item.id()), Item.JSON.encode(item), until))
            .then();
      }

      @Override
      public void listen(LongConsumer arrived, LongConsumer settled) {
        var events = ((RedisClient) link.client()).connectPubSub();
        events.addListener(
            new RedisPubSubAdapter<>() {
              @Override
              public void message(String channel, String key) {
                if (key.startsWith(entries.prefix)) {
                  long id = Long.parseLong(key.substring(entries.prefix.length()));
                  arrived.accept(id);
                  settled.accept(id);
                }
              }
            });
        events.sync().configSet("notify-keyspace-events", "Ex");
        events.sync().subscribe("__keyevent@0__:expired");
      }
    };
  }

  @Override
  public void close() {
    link.close();
  }

  private final class Strings implements Store {
    private final String prefix;
    private final long ttlMillis;

    Strings(String name, Duration ttl) {
      prefix = name + ":";
      ttlMillis = ttl.toMillis();
    }

    byte[] key(long key) {
      return bytes(prefix + key);
    }

    @Override
    public Mono<Item> get(Long key) {
      return redis.get(key(key)).map(Item.CODEC::decode);
    }

    @Override
    public Mono<?> put(Long key, Item value) {
      return redis.set(key(key), Item.CODEC.encode(value), SetArgs.Builder.px(ttlMillis));
    }

    @Override
    public Mono<Item> getOrLoadOnce(Long key, Lookup database) {
      return get(key).switchIfEmpty(Mono.defer(() -> lockAndLoad(key, database)));
    }

    /** The second read is needed: the last holder may have finished since the first. */
    private Mono<Item> lockAndLoad(Long key, Lookup database) {
      byte[] lock = bytes(prefix + key + ":lock");
      byte[] token = bytes(Long.toHexString(ThreadLocalRandom.current().nextLong()));
      return redis
          .set(lock, token, SetArgs.Builder.nx().px(LEASE))
          .flatMap(_ -> getOrLoad(key, database))
          .flatMap(value ->
              redis
                  .evalsha(unlockSha, ScriptOutputType.INTEGER, new byte[][] {lock}, token)
                  .then(Mono.just(value)))
          .switchIfEmpty(Mono.delay(POLL).flatMap(_ -> getOrLoadOnce(key, database)));
    }

    @Override
    public Mono<Map<Long, Item>> getAll(List<Long> keys) {
      return redis
          .mget(keys.stream().map(this::key).toArray(byte[][]::new))
          .collectList()
          .map(values ->
              Store.pair(
                  keys,
                  i ->
                      values.get(i).hasValue()
                          ? Item.CODEC.decode(values.get(i).getValue())
                          : null));
    }

    @Override
    public Mono<?> clear() {
      ScanArgs page = ScanArgs.Builder.matches(prefix + "*").limit(1000);
      return redis
          .scan(page)
          .expand(cursor -> cursor.isFinished() ? Mono.empty() : redis.scan(cursor, page))
          .flatMap(cursor -> unlink(cursor.getKeys()))
          .then();
    }
  }
}
