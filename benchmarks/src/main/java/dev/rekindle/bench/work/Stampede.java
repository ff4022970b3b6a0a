package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Annotated;
import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import dev.rekindle.bench.peers.Store;
import dev.rekindle.bench.work.Workload.Round;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.commons.math3.stat.StatUtils;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** 1,000 callers on 4 instances miss one key together. A round reports the medians of 3 keys. */
public final class Stampede {
  private static final int CALLERS = 1_000;
  private static final int INSTANCES = 4;
  private static final int KEYS = 3;
  private static final Duration LOAD = Duration.ofMillis(100);
  private static final Duration WARM_UP = Duration.ofSeconds(4);

  private final Servers servers;
  private final List<Lookup> instances = new ArrayList<>();
  private final Item model = Item.of(0, Item.USUAL_BYTES);
  private final AtomicInteger loads = new AtomicInteger();
  private final AtomicLong firstLoadEnd = new AtomicLong();
  private volatile Duration loadTime = Duration.ofMillis(3);
  private long key;

  private Stampede(Stage stage) {
    servers = stage.servers();
    for (int i = 0; i < INSTANCES; i++) {
      Client client = stage.connect();
      if (stage.contender() == Contender.SPRING) {
        instances.add(client.annotated(stage.cacheName(), Annotated.Mode.SYNC, this::load));
      } else {
        Store store = client.store(stage.cacheName(), Client.TTL);
        instances.add(id -> store.getOrLoadOnce(id, this::load));
      }
    }
  }

  public static Round prepare(Stage stage) throws InterruptedException {
    Stampede stampede = new Stampede(stage);
    long warm = System.nanoTime() + stage.scaled(WARM_UP).toNanos();
    while (System.nanoTime() - warm < 0) {
      stampede.missOneKey();
    }
    stampede.loadTime = LOAD;
    return _ -> {
      List<Map<Metric, Double>> keys = new ArrayList<>();
      for (int i = 0; i < stage.scaled(KEYS); i++) {
        keys.add(stampede.missOneKey());
      }
      return keys.getFirst().keySet().stream()
          .collect(Collectors.toMap(metric -> metric, metric -> median(keys, metric)));
    };
  }

  private static double median(List<Map<Metric, Double>> keys, Metric metric) {
    return StatUtils.percentile(
        keys.stream().mapToDouble(figures -> figures.getOrDefault(metric, Double.NaN)).toArray(),
        50);
  }

  private Mono<Item> load(Long id) {
    return Mono.defer(() -> {
      loads.incrementAndGet();
      return Mono.delay(loadTime)
          .map(_ -> {
            firstLoadEnd.accumulateAndGet(System.nanoTime(), Math::min);
            return model.withId(id);
          });
    });
  }

  private Map<Metric, Double> missOneKey() throws InterruptedException {
    long missed = ++key;
    loads.set(0);
    firstLoadEnd.set(Long.MAX_VALUE);
    AtomicLong lastServed = new AtomicLong(Long.MIN_VALUE);
    AtomicReference<@Nullable Throwable> fault = new AtomicReference<>();
    CountDownLatch waiting = new CountDownLatch(CALLERS);
    double commands = servers.commands();
    for (int i = 0; i < CALLERS; i++) {
      Operation.reading(() -> missed, instances.get(i % INSTANCES)::apply)
          .start(error -> {
            lastServed.accumulateAndGet(System.nanoTime(), Math::max);
            fault.compareAndSet(null, error);
            waiting.countDown();
          });
    }
    Expect.done(waiting);
    Expect.noFault(fault.get());
    return Map.of(
        Metric.LOADS,
        (double) loads.get(),
        Metric.COMMANDS,
        servers.commands() - commands,
        Metric.LAST_CALLER,
        (lastServed.get() - firstLoadEnd.get()) / 1e6);
  }
}
