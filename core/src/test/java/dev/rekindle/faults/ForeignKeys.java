package dev.rekindle.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.transport.Layout;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.zip.CRC32;

/** Other programs' data, under names that the ordinary caches' keys would have. */
final class ForeignKeys {
  /** The keys of a string, a hash, and an entry of a cache with another prefix. */
  static final List<Integer> KEYS = List.of(-1, -2, -3);

  private final RedisDeployment redis;
  private final Map<String, byte[]> dumps = new TreeMap<>();

  ForeignKeys(RedisDeployment redis) {
    this.redis = redis;
    byte[] neighbours = new byte[40];
    neighbours[0] = (byte) 0xFA;
    neighbours[13] = 'V';
    neighbours[31] = 1;
    for (Subject subject : EnumSet.complementOf(EnumSet.of(Subject.EXPIRING, Subject.SESSIONS))) {
      plant(subject, -1, (server, key) -> server.commands().set(key, "somebody else's"));
      plant(subject, -2, (server, key) -> server.commands().hset(key, "field", "value"));
      plant(subject, -3, (server, key) -> server.binary().set(key.getBytes(UTF_8), neighbours));
    }
  }

  private void plant(Subject subject, int key, BiConsumer<RedisServer, String> write) {
    Layout layout = Layout.of(redis instanceof RedisCluster, 0);
    CRC32 crc = new CRC32();
    crc.update(Integer.toString(key).getBytes(UTF_8));
    String name =
        subject.cacheName() + ":" + layout.tag((int) (crc.getValue() % layout.partitions())) + key;
    write.accept(ownerOf(name), name);
    dumps.put(name, ownerOf(name).commands().dump(name));
  }

  private RedisServer ownerOf(String key) {
    return redis instanceof RedisCluster cluster ? cluster.ownerOf(key) : redis.primaries().get(0);
  }

  void check(Verdict verdict) {
    dumps.forEach((key, dump) -> {
      verdict.count("foreign keys");
      RedisCommands<String, String> commands = ownerOf(key).commands();
      if (!Arrays.equals(dump, commands.dump(key)) || commands.pttl(key) != -1) {
        verdict.violation(Promise.ONLY_ITS_OWN, "the foreign key " + key + " was changed");
      }
    });
  }
}
