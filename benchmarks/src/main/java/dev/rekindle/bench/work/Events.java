package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Expiring;
import dev.rekindle.bench.peers.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An expiring cache, and a count of its events for the keys from 0 in which none counts twice. */
final class Events {
  private static final Item MODEL = Item.of(1_000_000, Item.USUAL_BYTES);
  private static final int BATCH = 250;
  private static final int ARRIVED = 1;
  private static final int SETTLED = 2;

  private final Expiring cache;
  private final AtomicIntegerArray states;
  private final CountDownLatch unsettled;

  Events(Expiring cache, int expected) {
    this.cache = cache;
    states = new AtomicIntegerArray(expected);
    unsettled = new CountDownLatch(expected);
  }

  /** Writes consecutive keys, making the records as it goes so that they need no heap. */
  Flux<?> write(long first, int count, Instant deadline) {
    return Flux.fromStream(() -> LongStream.range(first, first + count).mapToObj(MODEL::withId))
        .buffer(BATCH)
        .flatMap(batch -> cache.write(batch, deadline), 4);
  }

  void listen(LongConsumer firstArrival) {
    cache.listen(id -> arrived(id, firstArrival), this::settled);
  }

  void listenInBatches() {
    cache.listenInBatches(id -> arrived(id, _ -> {}), this::settled);
  }

  private void arrived(long id, LongConsumer firstArrival) {
    if (id < states.length() && states.compareAndSet((int) id, 0, ARRIVED)) {
      firstArrival.accept(id);
    }
  }

  private void settled(long id) {
    if (id < states.length() && states.compareAndSet((int) id, ARRIVED, SETTLED)) {
      unsettled.countDown();
    }
  }

  /** Runs a handler on each instance until every event has been handled and settled. */
  void handleAll(List<Expiring> instances, Duration handlerTime) throws InterruptedException {
    LongConsumer count =
        id -> {
          if (states.compareAndSet((int) id, 0, SETTLED)) {
            unsettled.countDown();
          }
        };
    List<Mono<?>> settled =
        instances.stream().<Mono<?>>map(instance -> instance.handle(handlerTime, count)).toList();
    Expect.done(unsettled);
    settled.getFirst().block(Expect.PATIENCE);
  }

  CountDownLatch unsettled() {
    return unsettled;
  }
}
