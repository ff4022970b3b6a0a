package dev.rekindle.operators;

import static dev.rekindle.operators.CacheOperators.cached;
import static dev.rekindle.operators.CacheOperators.cachedList;
import static dev.rekindle.operators.CacheOperators.enrich;
import static dev.rekindle.operators.CacheOperators.invalidating;
import static dev.rekindle.operators.CacheOperators.invalidatingWith;
import static dev.rekindle.operators.CacheOperators.writeThrough;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.TypeToken;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.test.publisher.TestPublisher;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

class CacheOperatorsTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Rekindle REKINDLE =
      Rekindle.builder().uri(RedisServer.shared().uri()).commandTimeout(HOUR).connect();

  private final ReactiveCache<Integer, String> cache = builder().maxValueBytes(100).build();
  private final List<Set<Integer>> batches = new CopyOnWriteArrayList<>();

  @AfterAll
  static void close() {
    REKINDLE.close();
  }

  private static CacheBuilder<Integer, String> builder() {
    return REKINDLE.cache("c" + UUID.randomUUID(), Integer.class, String.class).ttl(HOUR);
  }

  @Test
  void cachedSubscribesToItsSourceOnceForManyCallers() {
    AtomicInteger loads = new AtomicInteger();
    Mono<String> value =
        Mono.fromSupplier(() -> "v" + loads.incrementAndGet()).transform(cached(cache, 1));
    assertThat(loads).hasValue(0);

    assertThat(Flux.range(0, 200).flatMap(i -> value).collectList().block())
        .hasSize(200)
        .containsOnly("v1");
  }

  @Test
  void cachedListStoresWholeListsOnly() {
    ReactiveCache<Integer, List<String>> lists =
        REKINDLE
            .cache("l" + UUID.randomUUID(), Integer.class, new TypeToken<List<String>>() {})
            .ttl(HOUR)
            .build();

    StepVerifier.create(
            Flux.just("a")
                .concatWith(Mono.error(new IOException()))
                .transform(cachedList(lists, 1)))
        .verifyError(IOException.class);
    assertThat(Flux.just("a", "b").transform(cachedList(lists, 1)).collectList().block())
        .containsExactly("a", "b");
    StepVerifier.create(Flux.just("other").transform(cachedList(lists, 1)), 1)
        .expectNext("a")
        .thenRequest(1)
        .expectNext("b")
        .verifyComplete();
  }

  @Test
  void writeThroughEmitsOnceTheValueIsStored() {
    StepVerifier.create(
            Mono.deferContextual(context -> Mono.just(context.<String>get("value")))
                .transform(writeThrough(cache, 1))
                .map(value -> value + cache.stats().puts())
                .contextWrite(Context.of("value", "new")))
        .expectNext("new1")
        .verifyComplete();
    assertThat(cache.get(1).block()).isEqualTo("new");
  }

  @Test
  void aWriteThatFinishesAfterItsSubscriberCancelledStillUpdatesTheCache() {
    cache.putAll(Map.of(1, "old", 2, "old", 3, "old")).block();
    Sinks.One<String> write = Sinks.one();

    write.asMono().transform(writeThrough(cache, 1)).subscribe().dispose();
    write.asMono().transform(invalidating(cache, 2)).subscribe().dispose();
    StepVerifier.create(
            Flux.range(0, 1000)
                .concatWith(write.asMono().thenReturn(0))
                .transform(invalidating(cache, 3)),
            1)
        .expectNext(0)
        .thenCancel()
        .verify();
    assertThat(Flux.just(1, 2, 3).concatMap(cache::get).count().block()).isEqualTo(3);
    write.tryEmitValue("new").orThrow();

    await()
        .untilAsserted(() ->
            assertThat(Flux.just(1, 2, 3).concatMap(cache::get).collectList().block())
                .containsExactly("new"));
  }

  @Test
  void aCancelledWriteThatNeverEndsIsGivenUpAndInvalidated() {
    cache.put(1, "old").block();
    TestPublisher<String> write = TestPublisher.create();
    var subscription = write.mono().transform(writeThrough(cache, 1)).subscribe();
    Schedulers.Snapshot real = Schedulers.setFactoryWithSnapshot(new Schedulers.Factory() {});
    try {
      VirtualTimeScheduler time = VirtualTimeScheduler.getOrSet();
      subscription.dispose();
      time.advanceTimeBy(Duration.ofSeconds(29));
      write.assertWasNotCancelled();
      time.advanceTimeBy(Duration.ofSeconds(1));
      write.assertWasCancelled();
    } finally {
      VirtualTimeScheduler.reset();
      Schedulers.resetFrom(real);
    }
    await().until(() -> cache.get(1).block() == null);
  }

  @Test
  void aWriteThroughWhoseReplyComesLastLeavesNoValue() {
    Mono<String> second = Mono.just("newer").transform(writeThrough(cache, 1));

    second.thenReturn("older").transform(writeThrough(cache, 1)).block();

    StepVerifier.create(cache.get(1)).verifyComplete();
  }

  @Test
  void writeThroughNeverLeavesTheOlderValueBehind() {
    cache.putAll(Map.of(1, "old", 2, "old", 3, "old")).block();

    StepVerifier.create(Mono.just("x".repeat(101)).transform(writeThrough(cache, 1))).verifyError();
    StepVerifier.create(Mono.<String>empty().transform(writeThrough(cache, 2))).verifyComplete();
    StepVerifier.create(Mono.<String>error(new IOException()).transform(writeThrough(cache, 3)))
        .verifyError(IOException.class);

    StepVerifier.create(Flux.just(1, 2, 3).concatMap(cache::get)).verifyComplete();
  }

  @Test
  void aFailedWriteLeavesTheDataOfAnExpiringCache() {
    ReactiveCache<Integer, String> unpaid = builder().reliableExpiry().build();
    unpaid.put(1, "order").block();

    StepVerifier.create(Mono.error(new IOException()).transform(invalidating(unpaid, 1)))
        .verifyError(IOException.class);

    assertThat(unpaid.get(1).block()).isEqualTo("order");
  }

  @Test
  void anInvalidationFollowsTheWriteAndPrecedesCompletion() {
    cache.put(1, "old").block();

    StepVerifier.create(
            cache
                .get(1)
                .flux()
                .transform(invalidatingWith(cache, cache.clear()))
                .concatWith(cache.get(1)))
        .expectNext("old")
        .verifyComplete();
  }

  /** Odd keys have no value. */
  private Function<Flux<Integer>, Flux<String>> enriched(int maxBatch) {
    return enrich(
        cache,
        element -> element % 1000,
        keys -> {
          batches.add(Set.copyOf(keys));
          return Mono.just(
              keys.stream()
                  .filter(key -> key % 2 == 0)
                  .collect(toMap(key -> key, key -> "v" + key)));
        },
        (element, value) -> element + value.orElse("-"),
        maxBatch);
  }

  @Test
  void enrichKeepsTheOrderOfAnAsynchronousStream() {
    List<String> results =
        Flux.range(0, 5000)
            .publishOn(Schedulers.parallel())
            .transform(enriched(64))
            .collectList()
            .block();

    assertThat(results)
        .isEqualTo(
            IntStream.range(0, 5000)
                .mapToObj(i -> i + (i % 2 == 0 ? "v" + i % 1000 : "-"))
                .toList());
    assertThat(batches).allSatisfy(batch -> assertThat(batch).hasSizeLessThanOrEqualTo(64));
  }

  @Test
  void enrichLooksUpWhatIsAlreadyThereInFullBatches() {
    Flux.range(0, 95).transform(enriched(10)).blockLast();

    assertThat(batches).map(Set::size).containsExactly(10, 10, 10, 10, 10, 10, 10, 10, 10, 5);
  }

  @Test
  void enrichBatchesWhatArrivesWhileThreeLookupsAreBusy() {
    TestPublisher<Integer> source = TestPublisher.create();
    Sinks.Empty<Void> database = Sinks.empty();
    Function<Set<Integer>, Mono<Map<Integer, String>>> loader =
        keys -> {
          batches.add(Set.copyOf(keys));
          return database.asMono().thenReturn(Map.of());
        };

    StepVerifier.create(
            source.flux().transform(enrich(cache, key -> key, loader, (key, value) -> key)))
        .then(() -> source.next(1, 2, 3))
        .then(() -> await().until(() -> batches.size() == 3))
        .then(() -> source.emit(4, 5, 6))
        .then(() -> database.tryEmitEmpty().orThrow())
        .expectNext(1, 2, 3, 4, 5, 6)
        .verifyComplete();

    assertThat(batches).containsExactlyInAnyOrder(Set.of(1), Set.of(2), Set.of(3), Set.of(4, 5, 6));
  }

  @Test
  void enrichDoesNotHoldBackALoneElement() {
    TestPublisher<Integer> source = TestPublisher.create();

    StepVerifier.create(source.flux().transform(enriched(256)))
        .then(() -> source.next(2))
        .expectNext("2v2")
        .then(() -> source.next(3))
        .expectNext("3-")
        .thenCancel()
        .verify(Duration.ofMinutes(1));
    source.assertWasCancelled();
  }

  @Test
  void enrichReadsOnlyFourBatchesAheadOfASlowSubscriber() {
    AtomicInteger taken = new AtomicInteger();

    StepVerifier.create(
            Flux.range(0, 1_000_000).doOnNext(i -> taken.incrementAndGet()).transform(enriched(10)),
            3)
        .expectNextCount(3)
        .thenCancel()
        .verify();

    assertThat(taken).hasValueBetween(10, 50);
    assertThat(batches).hasSizeBetween(1, 3);
  }

  @Test
  void enrichEmitsTheElementsBeforeASourceError() {
    StepVerifier.create(
            Flux.range(0, 25).concatWith(Mono.error(new IOException())).transform(enriched(10)))
        .expectNextCount(25)
        .verifyError(IOException.class);
  }

  @Test
  void enrichRefusesAnEmptyBatch() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> enriched(0))
        .withMessageContaining("maxBatch");
  }
}
