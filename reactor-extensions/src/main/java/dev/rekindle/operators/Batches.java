package dev.rekindle.operators;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Batching without a timer: a batch is whatever arrived while the previous one was being handled.
 *
 * <p>Each element goes into a side queue and leaves a tick in {@code concatMap}'s own, which thus
 * does the backpressure. A tick takes all that is waiting, so the ticks behind it find nothing.
 */
final class Batches {
  /** {@code concatMap} refills three quarters of its prefetch, which makes three full batches. */
  private static final int READ_AHEAD = 4;

  private Batches() {}

  static <T, R> Flux<R> concatMap(Flux<T> source, int maxBatch, Function<List<T>, Flux<R>> mapper) {
    return Flux.from(
        subscriber -> {
          Queue<T> waiting = new ConcurrentLinkedQueue<>();
          AtomicReference<Mono<R>> end = new AtomicReference<>(Mono.empty());
          // Holds back the first tick until a synchronous source has delivered what it has.
          Sinks.Empty<Boolean> subscribed = Sinks.empty();
          Flux<R> nextBatch =
              subscribed.asMono().thenMany(Flux.defer(() -> mapper.apply(take(waiting, maxBatch))));
          source
              .map(waiting::add)
              .doOnError(error -> end.set(Mono.error(error)))
              .onErrorComplete()
              .concatMap(
                  tick -> waiting.isEmpty() ? Flux.<R>empty() : nextBatch, READ_AHEAD * maxBatch)
              .concatWith(Mono.defer(end::get))
              .subscribe(subscriber);
          subscribed.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
        });
  }

  private static <T> List<T> take(Queue<T> waiting, int most) {
    List<T> batch = new ArrayList<>();
    while (batch.size() < most && !waiting.isEmpty()) {
      batch.add(waiting.remove());
    }
    return batch;
  }
}
