package dev.rekindle.contract;

import static dev.rekindle.contract.Loaders.failing;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A read that starts after a write succeeded never returns the older value. */
class NoStaleReadTest extends Contract {

  @Promise
  void anInstanceReadsItsOwnWritesAtOnceAndOthersAtLeastByPush(Setup setup) {
    SharedCache cache = setup.cache();
    for (Write write : Write.on(setup)) {
      await(cache.here().put(write.key(), "old"));
      cache.awaitValue(write.key(), "old");

      write.run(cache.here(), cache.redis());

      if (setup.has(Option.NEAR_CACHE) && write == Write.OUTSIDE_DEL) {
        cache.awaitValue(write.key(), null);
      }
      assertThat(await(cache.here().get(write.key()))).as("%s", write).isEqualTo(write.leaves());
      if (setup.has(Option.NEAR_CACHE)) {
        cache.awaitValue(write.key(), write.leaves());
      }
      assertThat(await(cache.there().get(write.key()))).as("%s", write).isEqualTo(write.leaves());
    }
  }

  @Promise
  void aCallerThatJoinsAfterAnotherInstancesWriteNeverGetsTheOvertakenValue(Setup setup) {
    SharedCache cache = setup.cache();
    Write.on(setup).forEach(write -> joinAfter(cache, write, "old"));
  }

  @Promise
  void aCallerThatJoinsAfterAnotherInstancesWriteNeverGetsTheOvertakenAbsence(Setup setup) {
    SharedCache cache = setup.cache();
    List.of(Write.PUT, Write.INVALIDATE).forEach(write -> joinAfter(cache, write, null));
  }

  private static void joinAfter(SharedCache cache, Write write, String overtaken) {
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> early = cache.here().get(write.key(), loader).toFuture();
    loader.call(1);
    write.run(cache.there(), cache.redis());

    long misses = cache.here().stats().misses();
    CompletableFuture<String> late = cache.here().get(write.key(), loading("new")).toFuture();
    eventually(() -> assertThat(late.isDone() || cache.here().stats().misses() > misses).isTrue());
    loader.call(1).complete(overtaken);

    assertThat(await(late)).as("%s", write).isEqualTo(requireNonNullElse(write.leaves(), "new"));
    await(early);
  }

  @Promise
  void aCallerThatJoinsAfterAnInvalidationNeverGetsTheStaleCopy(Setup setup) {
    SharedCache cache = setup.cache();
    await(cache.here().put("k", "old", Duration.ofMinutes(1)));
    cache.redis().age("k", Duration.ofMinutes(2));
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> early =
        cache
            .here()
            .get("k", loader.onceThen(failing(new IOException())))
            .onErrorComplete()
            .toFuture();
    loader.call(1);
    await((setup.has(Option.NEAR_CACHE) ? cache.here() : cache.there()).invalidate("k"));

    CompletableFuture<String> late =
        cache.here().get("k", failing(new IOException())).onErrorReturn("failed").toFuture();
    await(cache.here().get("a round trip"));
    loader.call(1).fail(new IOException());

    assertThat(await(late)).isEqualTo("failed");
    await(early);
  }

  @Promise
  void readsThatRaceWritesNeverSeeAVersionOlderThanTheLastConfirmedOne(Setup setup) {
    SharedCache cache = setup.cache();
    AtomicLong source = new AtomicLong();
    AtomicLong confirmed = new AtomicLong();
    Random random = new Random(7);
    Function<String, Mono<String>> loader =
        key -> Mono.fromSupplier(source::toString).publishOn(Schedulers.parallel());

    Mono<Void> writes =
        Flux.range(1, 60)
            .concatMap(version -> {
              source.set(version);
              Mono<?> write =
                  switch (random.nextInt(setup.has(Option.TAGS) ? 4 : 3)) {
                    case 0 -> cache.here().put("k", version.toString());
                    case 1 -> cache.here().invalidate("k");
                    case 2 -> cache.here().remove("k");
                    default -> cache.here().invalidateTag(Setup.TAG);
                  };
              return write
                  .doOnSuccess(done -> confirmed.set(version))
                  .then(readNoOlderThan(confirmed, cache.here().get("k", loader)));
            })
            .then();
    // The other instance's near cache may lag, but its loads must not harm this one's reads.
    AtomicLong promisedThere = setup.has(Option.NEAR_CACHE) ? new AtomicLong() : confirmed;
    Flux<?> reads =
        Flux.just(
                readNoOlderThan(confirmed, cache.here().get("k", loader)),
                readNoOlderThan(promisedThere, cache.there().get("k", loader)))
            .repeat(1)
            .flatMap(read -> read.subscribeOn(Schedulers.parallel()).repeat(150));

    await(Mono.when(writes, reads));
    cache.awaitValue("k", "60");
  }

  private static Mono<String> readNoOlderThan(AtomicLong confirmed, Mono<String> read) {
    return Mono.defer(() -> {
      long floor = confirmed.get();
      return read.single()
          .doOnNext(value -> assertThat(Long.parseLong(value)).isGreaterThanOrEqualTo(floor));
    });
  }
}
