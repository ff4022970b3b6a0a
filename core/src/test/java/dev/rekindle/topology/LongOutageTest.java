package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.strings;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a busy application's heap and log look like through an outage. */
class LongOutageTest {
  private static final Duration SLOW_MACHINE = Duration.ofMinutes(3);

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final TcpProxy network = TcpProxy.to(redis);

  @Test
  void memoryStaysFlatUnderFullLoad() {
    try (ChildJvm application = start("1000")) {
      network.blackHole();
      long filled = heapAfter(application, 150_000);
      long later = heapAfter(application, 300_000);

      // A leak of 10 bytes a key would show.
      assertThat(later - filled).isLessThan(3_000_000);
    }
  }

  @Test
  void theLogSaysOnceThatAnOutageBeganAndOnceThatItEnded() {
    try (ChildJvm application = start("40000")) {
      network.cut();
      application.send("1000");
      int attempts = network.arrivals();
      Clients.eventually().until(() -> network.arrivals() > attempts + 6);
      network.heal();
      application.send("report");
      List<String> log =
          application.readToEnd().stream().filter(line -> !line.startsWith("heap ")).toList();

      assertThat(log).hasSize(2);
      assertThat(log.get(0)).contains("WARN", Integer.toString(network.port()));
      assertThat(log.get(1)).contains("INFO", "ended");
    }
  }

  private ChildJvm start(String timeoutMillis) {
    List<String> options =
        List.of(
            "-Xmx96m",
            "-XX:+UseSerialGC",
            "-XX:+ExitOnOutOfMemoryError",
            "-Dorg.slf4j.simpleLogger.log.dev.rekindle=info",
            "-Dorg.slf4j.simpleLogger.log.io.lettuce=warn");
    ChildJvm application = ChildJvm.start(options, Application.class, network.uri(), timeoutMillis);
    application.awaitLine("ready");
    return application;
  }

  private static long heapAfter(ChildJvm application, int keys) {
    application.send(Integer.toString(keys));
    return Long.parseLong(application.awaitLine("heap ", SLOW_MACHINE).substring("heap ".length()));
  }

  /** Reads and writes as many new keys as each input line says, and prints its heap's size. */
  static final class Application {
    public static void main(String[] args) throws IOException {
      BufferedReader input =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      Duration timeout = Duration.ofMillis(Long.parseLong(args[1]));
      try (Rekindle rekindle =
          Clients.ready(Clients.patient().uri(args[0]).commandTimeout(timeout).connect())) {
        ReactiveCache<String, String> cache = strings(rekindle, "c").nearCache(1000).build();
        strings(rekindle, "due").reliableExpiry().build().onExpiry(event -> Mono.empty());
        AtomicLong next = new AtomicLong();
        System.out.println("ready");
        for (String line = input.readLine(); !line.equals("report"); line = input.readLine()) {
          Flux.range(0, Integer.parseInt(line))
              .map(i -> "k" + next.incrementAndGet())
              .flatMap(
                  key -> cache.get(key, Mono::just).then(cache.put(key, key).onErrorComplete()))
              .blockLast();
          System.gc();
          System.out.println(
              "heap " + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        result(Clients.ready(rekindle).ping());
      }
    }
  }
}
