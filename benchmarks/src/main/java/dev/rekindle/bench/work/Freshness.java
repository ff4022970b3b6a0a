package dev.rekindle.bench.work;

import dev.rekindle.ReactiveCache;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import dev.rekindle.bench.peers.RekindleClient;
import dev.rekindle.bench.peers.Store;
import dev.rekindle.bench.work.Workload.Round;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Workloads that show when entries are loaded again. */
public final class Freshness {
  private static final Duration HOT_TTL = Duration.ofSeconds(1);
  private static final Duration HOT_LOAD = Duration.ofMillis(100);
  private static final Duration HOT_LENGTH = Duration.ofSeconds(30);
  private static final int HOT_READS_PER_SECOND = 2_000;
  private static final Duration SPREAD_TTL = Duration.ofSeconds(6);
  private static final Duration SPREAD = Duration.ofSeconds(2);
  private static final Duration BUSY_WINDOW = Duration.ofMillis(500);

  private Freshness() {}

  /** Reads one key from 4 instances of Rekindle with refresh-ahead. */
  public static Round hotKey(Stage stage) {
    Item item = Item.of(0, Item.USUAL_BYTES);
    Queue<Long> loadStarts = new ConcurrentLinkedQueue<>();
    Lookup database =
        _ ->
            Mono.delay(HOT_LOAD)
                .thenReturn(item)
                .doOnSubscribe(_ -> loadStarts.add(System.nanoTime()));
    List<ReactiveCache<Long, Item>> instances =
        Stream.generate(() -> stage.own(new RekindleClient(stage.address())))
            .limit(4)
            .map(client -> client.cache(stage.cacheName(), HOT_TTL).refreshAhead().build())
            .toList();
    AtomicInteger turn = new AtomicInteger();
    Operation read =
        Operation.reading(
            item::id,
            key -> instances.get(turn.getAndIncrement() % instances.size()).get(key, database));
    return _ -> {
      Flux.fromIterable(instances).flatMap(cache -> cache.get(item.id(), database)).blockLast();
      Latencies latencies = OpenLoop.run(read, HOT_READS_PER_SECOND, stage.scaled(HOT_LENGTH));
      List<Long> starts = new ArrayList<>(loadStarts);
      // A refresh is due no sooner than 60% of the TTL after the last, jitter included.
      long crowded =
          IntStream.range(1, starts.size())
              .filter(i -> starts.get(i) - starts.get(i - 1) < HOT_TTL.toNanos() / 2)
              .count();
      Map<Metric, Double> figures = latencies.figures();
      figures.put(Metric.LOADS, (double) starts.size());
      figures.put(Metric.EXTRA_LOADS, (double) crowded);
      figures.put(Metric.WAITERS, (double) latencies.countFrom(HOT_LOAD.dividedBy(2)));
      return figures;
    };
  }

  /** Writes entries together, then reads them in a loop and notes when each is first reloaded. */
  public static Round jitter(Stage stage) {
    Data data = new Data(stage.scaled(100_000), Item.USUAL_BYTES);
    Store store =
        stage.contender() == Contender.REKINDLE
            ? RekindleClient.storeOf(
                stage
                    .own(new RekindleClient(stage.address()))
                    .cache(stage.cacheName(), SPREAD_TTL)
                    .jitter(SPREAD)
                    .build())
            : stage.connect().store(stage.cacheName(), SPREAD_TTL);
    data.verify(key -> store.getOrLoad(key, data::find));
    return length -> {
      AtomicLongArray reloadedAt = new AtomicLongArray(data.size());
      AtomicInteger left = new AtomicInteger(data.size());
      long start = System.nanoTime();
      Lookup database =
          key -> {
            if (reloadedAt.compareAndSet(key.intValue(), 0, System.nanoTime() - start)) {
              left.decrementAndGet();
            }
            return data.find(key);
          };
      data.write(store::put);
      while (left.get() > 0) {
        Expect.that(System.nanoTime() - start < Expect.PATIENCE.toNanos(), "entries never expired");
        data.verify(key -> store.getOrLoad(key, database));
      }
      long[] times = IntStream.range(0, data.size()).mapToLong(reloadedAt::get).sorted().toArray();
      return Map.of(
          Metric.FIRST_RELOAD, times[0] / 1e9,
          Metric.LAST_RELOAD, times[times.length - 1] / 1e9,
          Metric.BUSIEST, 100.0 * mostWithin(times, BUSY_WINDOW.toNanos()) / times.length);
    };
  }

  /** Returns the most of these sorted times that fit in one window. */
  static int mostWithin(long[] times, long window) {
    int most = 0;
    int first = 0;
    for (int last = 0; last < times.length; last++) {
      while (times[last] - times[first] >= window) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }
}
