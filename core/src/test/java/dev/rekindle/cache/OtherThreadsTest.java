package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.spinUntil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.testing.CurrentThread;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.NonBlocking;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * What is left to the application's event loops. Rekindle takes back what they are slow to start,
 * so on a busy machine a test may need several tries to see them at work.
 */
class OtherThreadsTest extends OnOneServer {
  private static final String LARGE = "x".repeat(200_000);
  private static final ThreadFactory SERVER_THREADS = ServerThread::new;

  @AutoClose("shutdownGracefully")
  private final EventLoopGroup server =
      new MultiThreadIoEventLoopGroup(1, SERVER_THREADS, NioIoHandler.newFactory());

  @AutoClose("shutdownGracefully")
  private final EventLoopGroup doomed = new DefaultEventLoop(SERVER_THREADS);

  private final Scheduler onServer = Schedulers.fromExecutor(server);

  /** Like those of Reactor Netty. */
  private static final class ServerThread extends Thread implements NonBlocking {
    ServerThread(Runnable task) {
      super(task, "server");
    }
  }

  /** Also pins what is used of Netty's internal {@code ThreadExecutorMap}. */
  @Test
  void readsReturnToTheEventLoopThatAskedForThem() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    for (Mono<?> read :
        List.of(
            cache.get("absent"),
            cache.get("k", Mono::just),
            cache.get("fails", failing(new IOException())),
            cache.getAll(keys(2), Loaders::loadAll))) {
      eventually(
          () -> assertThat(await(threadThatEnds(read).subscribeOn(onServer))).isEqualTo("server"));
    }
  }

  @Test
  void everyOneOfManyReadsFromAnEventLoopGetsItsOwnValue() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    Flux<String> values =
        Flux.fromIterable(keys(5_000)).flatMapSequential(key -> cache.get(key, Mono::just));

    assertThat(await(values.collectList().subscribeOn(onServer))).isEqualTo(keys(5_000));
  }

  @Test
  void anEventLoopThatWaitsForItsOwnReadStillGetsIt() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    Mono<String> waiting =
        Mono.fromSupplier(() -> {
          CompletableFuture<String> read = threadThatEnds(cache.get("k")).toFuture();
          spinUntil(read::isDone);
          return read.getNow("no answer");
        });

    assertThat(await(waiting.subscribeOn(onServer))).startsWith("rekindle-user-");
  }

  @Test
  void anEventLoopThatIsShutDownMeanwhileIsNotCountedOn() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> read =
        threadThatEnds(cache.get("k", loader))
            .subscribeOn(Schedulers.fromExecutor(doomed))
            .toFuture();
    loader.call(1);
    doomed.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();

    loader.call(1).complete("v");

    assertThat(await(read)).startsWith("rekindle-user-");
  }

  @Test
  void aLargeValueIsNotDecodedOnTheEventLoopThatAskedForIt() {
    ReactiveCache<String, String> cache = tellingWhoDecodes(() -> {}).build();
    await(cache.put("large", LARGE).then(cache.put("small", "small")));

    assertThat(await(cache.get("large").subscribeOn(onServer))).startsWith("rekindle-user-");
    eventually(
        () -> assertThat(await(cache.get("small").subscribeOn(onServer))).startsWith("server"));
  }

  @Test
  void largeValuesAreServedWhileEveryParallelThreadIsHeldUp() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    AtomicBoolean served = new AtomicBoolean();
    for (int i = 0; i < Schedulers.DEFAULT_POOL_SIZE; i++) {
      Schedulers.parallel().schedule(() -> spinUntil(served::get));
    }

    try {
      assertThat(await(cache.put("k", LARGE).then(cache.get("k")))).isEqualTo(LARGE);
    } finally {
      served.set(true);
    }
  }

  @Test
  void aLargeValueThatIsReplacedWhileItIsDecodedStaysOutOfTheNearCache() {
    AtomicBoolean decoding = new AtomicBoolean();
    AtomicBoolean replaced = new AtomicBoolean();
    ReactiveCache<String, String> cache =
        tellingWhoDecodes(
                () -> {
                  decoding.set(true);
                  spinUntil(replaced::get);
                })
            .nearCache(10)
            .build();
    await(cache.put("k", LARGE));
    CompletableFuture<String> slow = cache.get("k").toFuture();
    eventually(() -> assertThat(decoding).isTrue());

    await(cache.put("k", "new"));
    replaced.set(true);

    assertThat(await(slow)).endsWith(" " + LARGE.length());
    assertThat(await(cache.get("k"))).endsWith(" 3");
  }

  /** Its values are read as the decoding thread's name and their length. */
  private CacheBuilder<String, String> tellingWhoDecodes(Runnable whileDecoding) {
    Codec<String> codec =
        new Codec<>() {
          @Override
          public byte[] encode(String value) {
            return new byte[value.length()];
          }

          @Override
          public String decode(byte[] bytes) {
            whileDecoding.run();
            return CurrentThread.name() + " " + bytes.length;
          }
        };
    return fleet.here().cache(Fleet.uniqueName(), String.class, codec).ttl(TTL);
  }
}
