package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AutoClose;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

class ThreadsTest extends OnOneServer {
  @AutoClose("dispose")
  private final Scheduler workers = Schedulers.newBoundedElastic(4, 1_000, "worker");

  private static String emittingThread(Mono<?> operation) {
    return await(threadThatEnds(operation));
  }

  private static List<Mono<?>> operations(ReactiveCache<String, String> cache) {
    return List.of(
        cache.get("k"),
        cache.get("k", key -> Mono.just("v").delayElement(Duration.ofMillis(1))),
        cache.get(
            "fails",
            key -> Mono.<String>error(new IOException()).subscribeOn(Schedulers.parallel())),
        cache.getAll(keys(2), Loaders::loadAll),
        cache.put("k", "v"),
        cache.remainingTtl("k"),
        cache.remove("k"),
        cache.clear());
  }

  @Behaviour
  void byDefaultLoadersAndResultsRunOnUserThreads() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    assertThat(await(cache.get("loader", key -> threadName()))).startsWith("rekindle-user-");
    for (Mono<?> operation : operations(cache)) {
      assertThat(emittingThread(operation)).startsWith("rekindle-user-");
    }
  }

  @Behaviour
  void quickCodeBorrowsTheLoopsThreadWithTheApplicationsClassLoader() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    Mono<List<Object>> place =
        Mono.fromSupplier(
            () -> List.of(Thread.currentThread(), Thread.currentThread().getContextClassLoader()));

    eventually(() -> {
      List<Object> found = await(cache.get("k").then(place));
      assertThat(((Thread) found.getFirst()).getName()).startsWith("rekindle-io");
      assertThat(found.getLast()).isSameAs(Thread.currentThread().getContextClassLoader());
    });
  }

  @Behaviour
  void aLoaderThatCallsBlockIsStopped() {
    ReactiveCache<String, String> cache = fleet.cache().here();

    assertThat(failureOf(cache.get("k", key -> Mono.just(await(cache.get("other"))))))
        .hasMessageContaining("blocking");
  }

  @Behaviour
  void emitOnMovesLoadersResultsErrorsAndNearHits() {
    SharedCache cache = fleet.cache(options -> options.emitOn(workers).nearCache(10));

    assertThat(await(cache.here().get("loader", key -> threadName()))).startsWith("worker");
    cache.awaitNearHit("loader");
    assertThat(emittingThread(cache.here().get("loader"))).startsWith("worker");
    for (Mono<?> operation : operations(cache.here())) {
      assertThat(emittingThread(operation)).startsWith("worker");
    }
  }

  @Behaviour
  void withAnElasticSchedulerALoaderMayBlock() {
    SharedCache cache = fleet.cache(options -> options.emitOn(workers));
    ReactiveCache<String, String> other = fleet.cache().here();

    assertThat(await(cache.here().get("k", key -> Mono.just(await(other.get(key, loading("v")))))))
        .isEqualTo("v");
  }

  @Behaviour
  void aSchedulerThatRejectsWorkFailsTheCallAndFreesTheLease() {
    Scheduler stopped = Schedulers.newSingle("stopped");
    stopped.dispose();
    SharedCache plain = fleet.cache();
    ReactiveCache<String, String> cache =
        strings(fleet.here(), plain.here().name()).ttl(TTL).emitOn(stopped).build();

    assertThat(failureOf(cache.get("k", loading("v"))))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(await(plain.there().get("k", loading("v")))).isEqualTo("v");
  }

  @Behaviour
  void longChainsOfNearHitsAndOfMissesDoNotOverflowTheStack() {
    SharedCache cache = fleet.cache(options -> options.nearCache(10));
    await(cache.here().put("k", "v"));

    assertThat(await(cache.here().get("k", unexpected()).repeat(99_999).count()))
        .isEqualTo(100_000);
    assertThat(
            await(cache.here().get("absent", key -> Mono.empty()).hasElement().repeat(499).count()))
        .isEqualTo(500);
  }
}
