package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.connect;
import static dev.rekindle.contract.Fleet.patient;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.loading;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Loaders;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class FootprintTest {

  /**
   * Runs one-off keys through every kind of flight in a JVM of its own, where nothing else moves
   * the heap. Loads have long timeouts, so a timer that was not cancelled would show as heap too.
   */
  public static final class Churn {
    private Churn() {}

    public static void main(String[] args) {
      try (Rekindle rekindle = connect(patient(args[0]))) {
        ReactiveCache<String, String> cache =
            strings(rekindle, "churn")
                .ttl(Duration.ofSeconds(1))
                .loadTimeout(TTL)
                .softTimeout(TTL.dividedBy(2), Duration.ofSeconds(1))
                .refreshAhead()
                .maxConcurrentLoads(256, TTL)
                .nearCache(1_000)
                .build();
        churn(cache, 0, 20_000);
        long baseline = usedHeap();
        churn(cache, 20_000, 1_000_000);
        System.out.println("grown " + (usedHeap() - baseline));
      }
    }

    private static void churn(ReactiveCache<String, String> cache, int first, int count) {
      Flux.range(first, count).flatMap(i -> use(cache, "k" + i, i % 20), 512).blockLast();
    }

    private static Mono<?> use(ReactiveCache<String, String> cache, String key, int way) {
      return switch (way) {
        case 0 -> cache.get(key, failing(new IOException())).onErrorComplete(IOException.class);
        case 1 -> cache.get(key, absent -> Mono.empty());
        case 2 -> {
          Sinks.Empty<Void> started = Sinks.empty();
          yield cache
              .get(key, hung -> Mono.<String>never().doFirst(started::tryEmitEmpty))
              .takeUntilOther(started.asMono());
        }
        case 3 -> cache.getAll(List.of(key), Loaders::loadAll);
        case 4 -> cache.put(key, "v").then(cache.get(key));
        case 5, 6, 7, 8, 9 -> cache.get(key, loading("v"));
        default -> cache.get(key);
      };
    }

    private static long usedHeap() {
      System.gc();
      return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
  }

  @Test
  void heapAndTimersReturnToTheirBaselineAfterAMillionOneOffKeys() {
    // By default a full collection leaves some dead objects in place, and counts them as used.
    try (RedisServer server = RedisServer.start();
        ChildJvm child =
            ChildJvm.start(
                List.of(
                    "-Xmx96m",
                    "-XX:+UseSerialGC",
                    "-XX:MarkSweepDeadRatio=0",
                    "-XX:+ExitOnOutOfMemoryError"),
                Churn.class,
                server.uri())) {
      String grown = child.awaitLine("grown ", Duration.ofMinutes(4)).substring("grown ".length());

      // The rarest way has 50,000 keys, so this allows less than one small object for each.
      assertThat(Long.parseLong(grown)).isLessThan(1 << 20);
    }
  }
}
