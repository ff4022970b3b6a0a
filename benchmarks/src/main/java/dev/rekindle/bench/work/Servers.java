package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Address;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The primaries' own counters, summed, read on connections that no contender uses. */
final class Servers {
  private final RedisClient client = RedisClient.create();
  private final List<RedisCommands<String, String>> primaries;
  private long ownCommands;

  Servers(Address address) {
    primaries =
        address.uris().stream().map(uri -> client.connect(RedisURI.create(uri)).sync()).toList();
  }

  private double sum(String section, String... fields) {
    List<String> wanted = List.of(fields);
    double sum =
        primaries.stream()
            .flatMap(primary -> primary.info(section).lines())
            .map(line -> line.split(":", 2))
            .filter(field -> wanted.contains(field[0]))
            .mapToDouble(field -> Double.parseDouble(field[1]))
            .sum();
    ownCommands += primaries.size();
    return sum;
  }

  double cpuMicros() {
    return sum("cpu", "used_cpu_sys", "used_cpu_user") * 1e6;
  }

  /** Counts the commands inside scripts too, but not the reading of counters. */
  double commands() {
    long own = ownCommands;
    return sum("stats", "total_commands_processed") - own;
  }

  double usedBytes() {
    return sum("memory", "used_memory");
  }

  long keys() {
    return primaries.stream().mapToLong(RedisCommands::dbsize).sum();
  }

  void flush() {
    primaries.forEach(RedisCommands::flushall);
  }

  /** Starts logging commands that take a millisecond or more. */
  void watchSlowCommands() {
    for (RedisCommands<String, String> primary : primaries) {
      primary.configSet("slowlog-log-slower-than", "1000");
      primary.configSet("slowlog-max-len", "100000");
      primary.slowlogReset();
    }
  }

  double slowestCommandMillis() {
    return primaries.stream()
        .flatMap(primary -> primary.slowlogGet(100_000).stream())
        .mapToDouble(entry -> (Long) ((List<?>) entry).get(2) / 1e3)
        .max()
        .orElse(0);
  }

  void close() {
    client.shutdown(0, 2, TimeUnit.SECONDS);
  }
}
