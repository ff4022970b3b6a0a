package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import dev.rekindle.bench.peers.Store;
import dev.rekindle.bench.work.Workload.Round;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Workloads that call a cache in the ways that applications do. */
public final class Applications {
  private static final Shape USUAL = Shape.USUAL;

  private Applications() {}

  public static Workload hitsThroughFlatMap() {
    return stage -> {
      Data data = new Data(USUAL);
      return flatMap(stage, data, data.storedIn(stage.store())::hit);
    };
  }

  /** The JVM has only written a few keys before it is timed. */
  public static Workload coldHits() {
    return stage -> {
      Data data = new Data(USUAL.withKeys(1_000));
      Store store = stage.store();
      data.write(store::put);
      return flatMap(stage, data, store::hit);
    };
  }

  public static Workload nearHitsThroughFlatMap() {
    return stage -> {
      Data data = new Data(USUAL);
      Database database = new Database(data);
      Lookup near = stage.connect().near(stage.cacheName(), database);
      database.fill(near);
      return flatMap(stage, data, near);
    };
  }

  private static Round flatMap(Stage stage, Data data, Lookup cache) {
    return length ->
        Meter.measure(
            stage.servers(), () -> Callers.flatMap(data::anyKey, cache, USUAL.inFlight(), length));
  }

  /** Hits with the codec that each library comes with. */
  public static Workload hitsAsItComes() {
    return stage -> {
      Data data = new Data(USUAL);
      Store store = data.storedIn(stage.connect().storeAsItComes(stage.cacheName()));
      return Throughput.loop(stage, USUAL, Operation.reading(data::anyKey, store::hit), 1);
    };
  }

  public static Workload blockingHits(int callers, boolean virtual) {
    return stage -> {
      Data data = new Data(USUAL.withKeys(2_000));
      Database database = new Database(data);
      LongFunction<@Nullable Item> method = stage.connect().blocking(stage.cacheName(), database);
      database.fill(key -> Mono.fromSupplier(() -> method.apply(key)));
      ExecutorService threads =
          virtual
              ? Executors.newVirtualThreadPerTaskExecutor()
              : Executors.newFixedThreadPool(callers);
      stage.onClose(threads::close);
      return length ->
          Meter.measure(
              stage.servers(),
              () -> Callers.blocking(data::anyKey, method::apply, threads, callers, length));
    };
  }

  /** Of a hundred calls, 90 read and 5 write a key picked by Zipf's law, and 5 read a new key. */
  public static Workload mix() {
    return stage -> {
      Data data = new Data(USUAL);
      Store store = data.storedIn(stage.store());
      LongSupplier known = data.zipfKeys();
      AtomicLong unknown = new AtomicLong(data.size());
      Lookup database =
          key ->
              key < data.size() ? Lookup.MUST_HIT.apply(key) : Mono.just(data.item(0).withId(key));
      Operation call =
          Operation.reading(
              () ->
                  ThreadLocalRandom.current().nextInt(100) < 5
                      ? unknown.getAndIncrement()
                      : known.getAsLong(),
              key ->
                  key < data.size() && ThreadLocalRandom.current().nextInt(95) < 5
                      ? store.put(key, data.item(key)).thenReturn(data.item(key))
                      : store.getOrLoad(key, database));
      return Throughput.loop(stage, USUAL, call, 1);
    };
  }
}
