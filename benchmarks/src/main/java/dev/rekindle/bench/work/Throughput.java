package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Annotated;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import dev.rekindle.bench.peers.Store;
import dev.rekindle.bench.peers.Tagged;
import dev.rekindle.bench.work.Workload.Round;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Workloads that repeat one call as fast as it goes. */
public final class Throughput {
  private static final long FIRST_NEW_KEY = 10_000_000;
  private static final int STREAM_LENGTH = 5_000;

  private Throughput() {}

  public static Workload hits(Shape shape) {
    return stage -> {
      if (stage.contender() == Contender.MGET) {
        return RedisBenchmark.mget(stage, shape);
      }
      Data data = new Data(shape);
      Store store = data.storedIn(stage.store());
      return loop(stage, shape, Operation.reading(keys(data, shape), store::hit), 1);
    };
  }

  public static Workload operatorHits(Shape shape) {
    return stage -> {
      Data data = new Data(shape);
      Store store = data.storedIn(stage.store());
      Mono<Item> source = Mono.error(() -> new IllegalStateException("a key was not cached"));
      return loop(
          stage,
          shape,
          Operation.reading(data::anyKey, key -> store.throughOperator(key, source)),
          1);
    };
  }

  public static Workload annotatedHits(Shape shape, Annotated.Mode mode) {
    return stage -> {
      Data data = new Data(shape);
      Database database = new Database(data);
      Lookup method = stage.connect().annotated(stage.cacheName(), mode, database);
      database.fill(method);
      return loop(stage, shape, Operation.reading(data::anyKey, method::apply), 1);
    };
  }

  /** Overwrites existing keys. */
  public static Workload puts(Shape shape) {
    return stage -> {
      Store store = stage.store();
      return puts(stage, shape, store::put, store::get);
    };
  }

  public static Workload taggedPuts(Shape shape) {
    return stage -> {
      Tagged cache = stage.connect().tagged(stage.cacheName());
      return puts(stage, shape, cache::put, cache::get);
    };
  }

  private static Round puts(
      Stage stage,
      Shape shape,
      BiFunction<Long, Item, Mono<?>> put,
      Function<Long, Mono<Item>> get) {
    Data data = new Data(shape);
    data.write(put);
    data.verify(get);
    return loop(
        stage,
        shape,
        Operation.writing(keys(data, shape), key -> put.apply(key, data.item(key))),
        1);
  }

  /** Reads keys that were never seen, from a database that answers at once. */
  public static Workload misses(Shape shape, boolean locked) {
    return misses(shape, locked, false);
  }

  /** As {@link #misses}, but every other call is a hit, so that nothing can count on a miss. */
  public static Workload hitsAndMisses(Shape shape, boolean locked) {
    return misses(shape, locked, true);
  }

  private static Workload misses(Shape shape, boolean locked, boolean withHits) {
    return stage -> {
      Store store = stage.store();
      Data cached = new Data(shape.withKeys(withHits ? shape.keys() : 0));
      AtomicLong calls = new AtomicLong();
      Item model = Item.of(FIRST_NEW_KEY, shape.valueBytes());
      AtomicLong next = new AtomicLong(FIRST_NEW_KEY);
      LongAdder loads = new LongAdder();
      Lookup database =
          key ->
              Mono.fromSupplier(() -> {
                loads.increment();
                return model.withId(key);
              });
      Round misses =
          loop(
              stage,
              shape,
              Operation.reading(
                  () ->
                      withHits && calls.getAndIncrement() % 2 == 0
                          ? cached.anyKey()
                          : next.getAndIncrement(),
                  key ->
                      locked ? store.getOrLoadOnce(key, database) : store.getOrLoad(key, database)),
              1);
      return length -> {
        cached.write(store::put);
        long first = next.get();
        Map<Metric, Double> figures = misses.run(length);
        Expect.count("loads", next.get() - first, loads.sumThenReset());
        long step = Math.max(1, (next.get() - first) / 200);
        Flux.fromStream(
                LongStream.iterate(first, key -> key < next.get(), key -> key + step).boxed())
            .flatMap(key -> Data.expect(store::get, model.withId(key)))
            .blockLast();
        // Every round starts on an empty server, whoever ran before.
        stage.servers().flush();
        return figures;
      };
    };
  }

  /** One {@code getAll} at a time, of consecutive keys. The rate is in keys. */
  public static Workload bulkHits(int batch) {
    return stage -> {
      Data data = new Data(Shape.USUAL.withKeys(Math.max(batch, Shape.USUAL.keys())));
      Store store = stage.store();
      data.write(store::put);
      List<Long> keys =
          LongStream.range(0, 2L * data.size()).map(i -> i % data.size()).boxed().toList();
      Function<Long, List<Long>> from =
          first -> keys.subList(first.intValue(), first.intValue() + batch);
      Operation getAll =
          new Operation(
              data::anyKey,
              first -> store.getAll(from.apply(first)),
              (first, result) ->
                  result instanceof Map<?, ?> found
                      && found.size() == batch
                      && from.apply(first).stream()
                          .allMatch(key -> Data.isValueOf(key, found.get(key))));
      return loop(stage, Shape.USUAL.withInFlight(1), getAll, batch);
    };
  }

  /** One stream at a time, enriched in order. The rate is in elements. */
  public static Workload enrichedStream() {
    return stage -> {
      Data data = new Data(Shape.USUAL);
      Store store = data.storedIn(stage.store());
      Operation stream =
          new Operation(
              data::anyKey,
              first ->
                  store
                      .enrich(Flux.range(0, STREAM_LENGTH).map(i -> (first + i) % data.size()))
                      .reduce(
                          0,
                          (inOrder, item) ->
                              item.id() == (first + inOrder) % data.size() ? inOrder + 1 : inOrder),
              (_, inOrder) -> Integer.valueOf(STREAM_LENGTH).equals(inOrder));
      return loop(stage, Shape.USUAL.withInFlight(1), stream, STREAM_LENGTH);
    };
  }

  /** Clears a full cache. The rate is in entries. */
  public static Workload clear() {
    return stage -> {
      Store store = stage.store();
      return removal(stage, store::put, store::clear);
    };
  }

  /** Invalidates each tag of a full cache in turn. The rate is in entries. */
  public static Workload tagInvalidation() {
    return stage -> {
      Tagged cache = stage.connect().tagged(stage.cacheName());
      return removal(
          stage,
          cache::put,
          () ->
              Flux.range(0, Tagged.TAGS).concatMap(i -> cache.invalidate(Tagged.tagOf(i))).then());
    };
  }

  private static Round removal(
      Stage stage, BiFunction<Long, Item, Mono<?>> put, Supplier<Mono<?>> removeAll) {
    Data data = new Data(stage.scaled(100_000), Item.USUAL_BYTES);
    return _ -> {
      data.write(put);
      Map<Metric, Double> figures =
          Meter.measure(
              stage.servers(),
              () -> {
                removeAll.get().block();
                return (long) data.size();
              });
      // A library may free them in the background, and keep a few keys of its own.
      Boolean freed =
          Flux.interval(Duration.ofMillis(50), Schedulers.boundedElastic())
              .onBackpressureDrop()
              .take(Duration.ofSeconds(30))
              .any(_ -> stage.servers().keys() <= Tagged.TAGS + 5)
              .block();
      Expect.that(Boolean.TRUE.equals(freed), "entries were left behind");
      stage.servers().flush();
      return figures;
    };
  }

  private static LongSupplier keys(Data data, Shape shape) {
    return shape.zipf() ? data.zipfKeys() : data::anyKey;
  }

  static Round loop(Stage stage, Shape shape, Operation operation, int unitsPerCall) {
    Executor callers = shape.otherThreads() ? Schedulers.parallel()::schedule : Runnable::run;
    return length ->
        Meter.measure(
            stage.servers(),
            () -> unitsPerCall * ClosedLoop.run(operation, shape.inFlight(), callers, length));
  }
}
