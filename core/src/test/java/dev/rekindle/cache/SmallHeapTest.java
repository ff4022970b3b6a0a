package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.OverloadedException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** With default settings, neither large replies nor overload exhaust a small heap. */
class SmallHeapTest extends OnOneServer {
  private static final int LARGE = 5 << 20;
  private static final int LARGE_VALUES = 60;

  private String run(String scenario, String cache) {
    List<String> options =
        List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1");
    try (ChildJvm child =
        ChildJvm.start(options, Child.class, fleet.server().uri(), scenario, cache)) {
      return child.awaitLine("result", Duration.ofMinutes(2));
    }
  }

  @Test
  void largeValuesAfterSmallOnesAreReadAFewAtATime() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    await(cache.putAll(valuesOf(keys(500))));
    String large = "x".repeat(LARGE);
    for (int i = 0; i < LARGE_VALUES; i++) {
      await(cache.put("large" + i, large));
    }

    assertThat(run("read", cache.name())).isEqualTo("result " + (long) LARGE * LARGE_VALUES);
    assertThat(run("remove", cache.name())).isEqualTo("result " + (long) LARGE * LARGE_VALUES);
  }

  @Test
  void largeResultsThatRedisTakesSlowlyAreAnsweredAndNotAllKept() {
    try (TcpProxy network = TcpProxy.to(fleet.server())) {
      network.throttle(20 << 20);
      List<String> options = List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError");
      try (ChildJvm child =
          ChildJvm.start(options, Child.class, network.uri(), "load", Fleet.uniqueName())) {
        assertThat(child.awaitLine("result")).isEqualTo("result " + (1_000L << 18));
      }
    }
  }

  @Test
  void hungLoadersAreRefusedAndAnotherCacheIsStillServed() {
    assertThat(run("hung loaders", Fleet.uniqueName())).isEqualTo("result overloaded, and served");
  }

  @Test
  void writesToAFrozenRedisAreRefused() {
    try (RedisServer frozen = RedisServer.start()) {
      frozen.freeze();
      List<String> options = List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError");
      try (ChildJvm child = ChildJvm.start(options, Child.class, frozen.uri(), "puts", "c")) {
        assertThat(child.awaitLine("result")).isEqualTo("result overloaded");
      } finally {
        frozen.thaw();
      }
    }
  }

  static final class Child {
    private Child() {}

    static void main(String[] args) {
      Rekindle rekindle = Fleet.patient(args[0]).connect();
      ReactiveCache<String, String> cache = Fleet.strings(rekindle, args[2]).ttl(TTL).build();
      IO.println(
          "result "
              + switch (args[1]) {
                case "read" -> sumOfLengths(cache, cache::get);
                case "remove" -> sumOfLengths(cache, cache::remove);
                case "load" -> loadFromAFastSource(cache);
                case "puts" -> flood(i -> cache.put("k" + i, "x".repeat(i % 4_000)));
                default ->
                    flood(i -> cache.get("k" + i, _ -> Mono.never()))
                        + await(
                            Fleet.strings(rekindle, "other")
                                .ttl(TTL)
                                .build()
                                .get("k", loading(", and served")));
              });
    }

    /** The source gives a value every two milliseconds. */
    private static long loadFromAFastSource(ReactiveCache<String, String> cache) {
      Mono<String> source =
          Mono.fromCallable(
                  () -> {
                    Thread.sleep(2);
                    return "x".repeat(1 << 18);
                  })
              .subscribeOn(Schedulers.fromExecutor(Executors.newSingleThreadExecutor()));
      return Flux.range(0, 1_000)
          .flatMap(i -> cache.get("k" + i, _ -> source).map(String::length), 1_000)
          .reduce(0L, Long::sum)
          .block();
    }

    private static long sumOfLengths(
        ReactiveCache<String, String> cache, Function<String, Mono<String>> read) {
      await(Flux.fromIterable(keys(500)).flatMap(cache::get).then());
      return Flux.range(0, LARGE_VALUES)
          .flatMap(i -> read.apply("large" + i).map(String::length))
          .reduce(0L, Long::sum)
          .block();
    }

    /**
     * Goes on well past the first refusal, while what was let in settles into its waiting state.
     */
    private static String flood(IntFunction<Mono<?>> operation) {
      AtomicInteger refused = new AtomicInteger();
      for (int i = 0; refused.get() < 100_000; i++) {
        operation
            .apply(i)
            .subscribe(
                null, error -> refused.addAndGet(error instanceof OverloadedException ? 1 : 0));
      }
      return "overloaded";
    }
  }
}
