package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.contract.Waits.spinUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ExpiringCache;
import dev.rekindle.IoThreadAccess;
import dev.rekindle.LoadTimeoutException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.CurrentThread;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** User code that never returns holds up neither other caches, nor timeouts, nor closing. */
class BlockingUserCodeTest extends OnOneServer {
  private final AtomicInteger stuck = new AtomicInteger();
  private volatile boolean released;

  /** Each starts some work whose user code is the given task. */
  enum Place {
    LOADER((builder, task) -> builder.apply(null).build().get("k", _ -> running(task))),
    BULK_LOADER((builder, task) ->
        builder.apply(null).build().getAll(keys(2), _ -> running(task).map(v -> Map.of("k0", v)))),
    READ_SUBSCRIBER((builder, task) -> builder.apply(null).build().get("k").then(running(task))),
    WRITE_SUBSCRIBER(
        (builder, task) -> builder.apply(null).build().put("k", "v").then(running(task))),
    CLEAR_SUBSCRIBER((builder, task) -> builder.apply(null).build().clear().then(running(task))),
    TTL_SUBSCRIBER(
        (builder, task) -> builder.apply(null).build().remainingTtl("k").then(running(task))),
    CODEC((builder, task) -> putThenGet(builder.apply(task).build())),
    CODEC_OF_REMOVE((builder, task) -> {
      ReactiveCache<String, String> cache = builder.apply(task).build();
      return cache.put("k", "v").then(cache.remove("k"));
    }),
    WEIGHER((builder, task) ->
        putThenGet(
            builder
                .apply(null)
                .nearCache(
                    10,
                    (_, _) -> {
                      task.run();
                      return 1;
                    })
                .build())),
    LOADER_THAT_WAITED_FOR_A_TURN((builder, task) ->
        builder.apply(null).maxConcurrentLoads(1).build().get("k", _ -> running(task))),
    CANCELLATION_OF_A_LOADER((builder, task) ->
        builder
            .apply(null)
            .loadTimeout(Duration.ofMillis(200))
            .build()
            .get("k", _ -> Mono.<String>never().doOnCancel(task))),
    KEEP_WARM((builder, task) -> {
      ReactiveCache<String, String> cache = builder.apply(null).build();
      return Mono.fromRunnable(() -> cache.keepWarm(List.of("k"), _ -> running(task)));
    }),
    HANDLER((builder, task) -> {
      ExpiringCache<String, String> cache = builder.apply(null).reliableExpiry().build();
      cache.onExpiry(_ -> running(task));
      return cache.put("k", "v", Duration.ofMillis(1));
    }),
    CODEC_OF_AN_EVENT((builder, task) -> {
      ExpiringCache<String, String> cache = builder.apply(task).reliableExpiry().build();
      return cache.put("k", "v", Duration.ofMillis(1)).thenMany(cache.expirations()).then();
    });

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
    private final BiFunction<Function<Runnable, CacheBuilder<String, String>>, Runnable, Mono<?>>
        start;

    Place(BiFunction<Function<Runnable, CacheBuilder<String, String>>, Runnable, Mono<?>> start) {
      this.start = start;
    }
  }

  private static Mono<String> running(Runnable task) {
    return Mono.fromRunnable(task).thenReturn("v");
  }

  private static Mono<String> putThenGet(ReactiveCache<String, String> cache) {
    return cache.put("k", "v").then(cache.get("k"));
  }

  private static CacheBuilder<String, String> decodingWith(Rekindle rekindle, Runnable task) {
    Codec<String> codec =
        new Codec<>() {
          @Override
          public byte[] encode(String value) {
            return value.getBytes(UTF_8);
          }

          @Override
          public String decode(byte[] bytes) {
            if (task != null) {
              task.run();
            }
            return new String(bytes, UTF_8);
          }
        };
    return rekindle.cache(Fleet.uniqueName(), String.class, codec).ttl(TTL);
  }

  private void getStuck() {
    stuck.incrementAndGet();
    spinUntil(() -> released);
    stuck.decrementAndGet();
  }

  @BeforeEach
  void arm() {
    released = false;
  }

  @AfterEach
  void release() {
    released = true;
    eventually(() -> assertThat(stuck).hasValue(0));
  }

  @ParameterizedTest
  @EnumSource
  void anotherCacheIsServedAndClosingReturns(Place place) {
    try (Rekindle rekindle = Fleet.connect(Fleet.patient(fleet.server().uri()))) {
      place
          .start
          .apply(task -> decodingWith(rekindle, task), this::getStuck)
          .onErrorComplete()
          .subscribe();
      eventually(() -> assertThat(stuck).hasValue(1));

      ReactiveCache<String, String> other = decodingWith(rekindle, null).build();
      assertThat(await(other.get("k", loading("v")).then(other.get("k")))).isEqualTo("v");
    }
    assertThat(stuck).as("still stuck").hasValue(1);
  }

  @Test
  void anotherCacheIsServedWhileEveryCarrierOfVirtualThreadsComputes() {
    ReactiveCache<String, String> busy = fleet.cache().here();
    int carriers = Runtime.getRuntime().availableProcessors();
    AtomicInteger virtual = new AtomicInteger();
    Runnable compute =
        () -> {
          virtual.addAndGet(Thread.currentThread().isVirtual() ? 1 : 0);
          getStuck();
        };
    keys(carriers + 10).forEach(key -> busy.get(key, _ -> running(compute)).subscribe());
    eventually(() -> assertThat(virtual).hasValueGreaterThanOrEqualTo(carriers));

    ReactiveCache<String, String> other = fleet.cache().here();
    CompletableFuture<String> slow = other.get("slow", _ -> running(this::getStuck)).toFuture();
    assertThat(await(other.get("k", loading("v")).then(other.get("k")))).isEqualTo("v");
    assertThat(slow).isNotDone();
  }

  @Test
  void aResultThatArrivesOnTheIoThreadIsNotEncodedThere() {
    IoThreadAccess ioThread = new IoThreadAccess();
    try (Rekindle rekindle = Fleet.connect(ioThread.into(Fleet.patient(fleet.server().uri())))) {
      CompletableFuture<String> encodedOn = new CompletableFuture<>();
      ReactiveCache<String, String> cache =
          Fleet.strings(rekindle, Fleet.uniqueName())
              .ttl((_, _) -> {
                encodedOn.complete(CurrentThread.name());
                return TTL;
              })
              .build();
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> caller = cache.get("k", loader).toFuture();
      var call = loader.call(1);
      await(cache.get("a round trip"));

      ioThread.execute(() -> call.complete("v"));

      assertThat(await(caller)).isEqualTo("v");
      assertThat(await(encodedOn)).startsWith("rekindle-user");
    }
  }

  @Test
  void aLoaderThatNeverReturnsStillTimesOutAndItsCacheGoesOn() {
    ReactiveCache<String, String> cache =
        fleet.cache(options -> options.loadTimeout(Duration.ofSeconds(1))).here();

    assertThat(failureOf(cache.get("k", _ -> running(this::getStuck))))
        .isInstanceOf(LoadTimeoutException.class);
    assertThat(await(putThenGet(cache))).isEqualTo("v");
    assertThat(stuck).hasValue(1);
  }

  @Test
  void aLoaderThatWaitsForItsOwnCacheGetsItsAnswer() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    Mono<String> outer =
        cache.get(
            "outer",
            _ -> {
              CompletableFuture<String> inner = cache.get("inner", loading("v")).toFuture();
              spinUntil(inner::isDone);
              return Mono.just(inner.getNow("no answer"));
            });

    assertThat(await(outer)).isEqualTo("v");
  }

  /** In a JVM of its own, where no BlockHound refuses the call. */
  @Test
  void theWatchdogNamesTheCacheAndTheStack() {
    try (ChildJvm child = ChildJvm.start(JoinsForEver.class, fleet.server().uri())) {
      assertThat(child.awaitLine("[rekindle-user-virtual] WARN")).contains("cache \"hanging\"");
      assertThat(child.awaitLine("\tat " + JoinsForEver.class.getName())).contains("neverReturns");
      child.send("close");
      assertThat(child.awaitExit()).isZero();
    }
  }

  static final class JoinsForEver {
    private JoinsForEver() {}

    static void main(String[] args) {
      try (Rekindle rekindle = Fleet.connect(Fleet.patient(args[0]))) {
        ReactiveCache<String, String> cache = Fleet.strings(rekindle, "hanging").ttl(TTL).build();
        cache.get("k", _ -> Mono.just(neverReturns())).onErrorComplete().subscribe();
        var _ = IO.readln();
      }
    }

    private static String neverReturns() {
      return Mono.<String>never().toFuture().join();
    }
  }
}
