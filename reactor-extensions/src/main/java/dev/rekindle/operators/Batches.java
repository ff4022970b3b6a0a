package dev.rekindle.operators;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Batching without a timer: a batch is whatever has arrived when there is room for one. */
final class Batches {
  /** Enough for Redis to work on one batch while another is decoded. */
  private static final int IN_FLIGHT = 3;

  private Batches() {}

  /** Maps a few batches at a time, and emits their results in order and before a source's error. */
  static <T, R> Flux<R> map(Flux<T> source, int maxBatch, Function<List<T>, Flux<R>> mapper) {
    return Flux.defer(() -> {
      AtomicReference<Mono<R>> end = new AtomicReference<>(Mono.empty());
      Flux<T> elements = source.doOnError(error -> end.set(Mono.error(error))).onErrorComplete();
      return Flux.<List<T>>create(sink -> elements.subscribe(new Collector<>(sink, maxBatch)))
          .flatMapSequential(mapper, IN_FLIGHT)
          .concatWith(Mono.defer(end::get));
    });
  }

  /** Keeps one batch's worth requested. Whichever thread raises {@code work} from zero drains. */
  private static final class Collector<T> extends BaseSubscriber<T> {
    private final FluxSink<List<T>> sink;
    private final int maxBatch;
    private final Queue<T> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicLong room = new AtomicLong();

    /** Starts raised, so that a synchronous source fills the first batch. */
    private final AtomicInteger work = new AtomicInteger(1);

    private volatile boolean done;

    Collector(FluxSink<List<T>> sink, int maxBatch) {
      this.sink = sink;
      this.maxBatch = maxBatch;
    }

    @Override
    public Context currentContext() {
      return Context.of(sink.contextView());
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      sink.onDispose(this);
      sink.onRequest(batches -> {
        room.addAndGet(batches);
        signal();
      });
      request(maxBatch);
      drain();
    }

    @Override
    protected void hookOnNext(T element) {
      waiting.add(element);
      signal();
    }

    @Override
    protected void hookOnComplete() {
      done = true;
      signal();
    }

    private void signal() {
      if (work.getAndIncrement() == 0) {
        drain();
      }
    }

    private void drain() {
      int seen;
      do {
        seen = work.get();
        while (room.get() > 0 && !waiting.isEmpty()) {
          List<T> batch = new ArrayList<>();
          while (!waiting.isEmpty()) {
            batch.add(waiting.remove());
          }
          room.decrementAndGet();
          sink.next(batch);
          request(batch.size());
        }
        if (done && waiting.isEmpty()) {
          sink.complete();
        }
      } while (work.addAndGet(-seen) != 0);
    }
  }
}
