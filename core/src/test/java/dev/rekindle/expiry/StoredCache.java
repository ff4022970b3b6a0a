package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.contract.Keyspace;
import dev.rekindle.testing.RedisDeployment;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** One cache's keys as Redis holds them. The only class here that knows the storage format. */
record StoredCache(RedisDeployment redis, String name) {
  private static final String AGE_KEY =
      """
      local key, millis = KEYS[1], tonumber(ARGV[1])
      local kind = redis.call('TYPE', key).ok
      if kind == 'string' then
        local written = struct.unpack('>I6', redis.call('GETRANGE', key, 1, 6))
        redis.call('SETRANGE', key, 1, struct.pack('>I6', written - millis))
      elseif kind == 'zset' and not key:find('tags$') and not key:find('[#:]dead') then
        for _, member in ipairs(redis.call('ZRANGE', key, 0, -1)) do
          redis.call('ZINCRBY', key, -millis, member)
        end
      end
      local left = redis.call('PTTL', key)
      if left >= 0 then redis.call('PEXPIRE', key, string.format('%d', left - millis)) end
      return 0
      """;

  /** Returns Redis's time. All of a test's servers share this machine's clock. */
  Instant now() {
    List<String> time = redis.primaries().get(0).commands().time();
    long micros = Long.parseLong(time.get(1));
    return Instant.ofEpochSecond(Long.parseLong(time.get(0))).plusMillis(micros / 1000);
  }

  /**
   * Lets time pass without waiting, by moving every stored instant into the past: write times,
   * index scores, claims and native TTLs. Entries move before indexes, so that a running sweep
   * never meets a due score with a live entry.
   */
  void age(Duration time) {
    new Keyspace(redis, name).awaitReclaimed();
    for (String pattern : List.of(":*", "#*")) {
      forEachKey(
          pattern,
          (server, key) ->
              server
                  .commands()
                  .eval(
                      AGE_KEY,
                      ScriptOutputType.INTEGER,
                      new String[] {key},
                      Long.toString(time.toMillis())));
    }
  }

  /** Returns the native TTL in milliseconds, or -1, of each key that matches after the name. */
  Map<String, Long> nativeTtls(String pattern) {
    Map<String, Long> ttls = new TreeMap<>();
    forEachKey(pattern, (server, key) -> ttls.put(key, server.commands().pttl(key)));
    return ttls;
  }

  /** Returns every key of the cache: entries, indexes and events. */
  List<String> keys() {
    return List.copyOf(nativeTtls("[:#]*").keySet());
  }

  /** Returns, for each filed key, the bounds of the tiers that list it, joined by commas. */
  Map<String, String> filed() {
    Map<String, String> tiers = new TreeMap<>();
    forEachKey(
        "#*due:*",
        (server, index) -> {
          String bound = index.substring(index.lastIndexOf(':') + 1);
          for (String member : server.commands().zrange(index, 0, -1)) {
            tiers.merge(member, bound, (first, second) -> first + "," + second);
          }
        });
    return tiers;
  }

  /** Returns how long the only pending event stays invisible. */
  Duration untilRedelivery() {
    List<Double> scores = new ArrayList<>();
    forEachKey(
        "#*pending",
        (server, key) ->
            server.commands().zrangeWithScores(key, 0, -1).forEach(e -> scores.add(e.getScore())));
    assertThat(scores).hasSize(1);
    return Duration.between(now(), Instant.ofEpochMilli(scores.get(0).longValue()));
  }

  /** Returns how {@link #filed} names the tier with this bound. */
  static String tier(Duration bound) {
    return Long.toString(bound.toMillis());
  }

  /** Deletes an entry as an outside tool would. */
  void delete(String key) {
    forEachKey("*:" + key, (server, entry) -> server.commands().del(entry));
  }

  /** Replaces an entry's bytes as an outside tool would. */
  void overwrite(String key, String foreign) {
    forEachKey("*:" + key, (server, entry) -> server.commands().set(entry, foreign));
  }

  /** Visits the keys that match after the name, with or without an expiring cache's mark. */
  void forEachKey(String pattern, BiConsumer<RedisServer, String> action) {
    for (String mark : pattern.startsWith("*") ? List.of("") : List.of("", "~", "~64")) {
      scan(
          mark + pattern,
          (server, key) -> {
            if (!Keyspace.BOOKKEEPING.matcher(key).find()) {
              action.accept(server, key);
            }
          });
    }
  }

  private void scan(String pattern, BiConsumer<RedisServer, String> action) {
    ScanArgs matching = ScanArgs.Builder.matches(name + pattern).limit(10_000);
    for (RedisServer server : redis.primaries()) {
      // SCAN may repeat a key.
      List<String> keys =
          ScanIterator.scan(server.commands(), matching).stream().distinct().toList();
      keys.forEach(key -> action.accept(server, key));
    }
  }
}
