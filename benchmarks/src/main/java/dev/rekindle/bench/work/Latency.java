package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Store;
import java.util.Map;
import java.util.concurrent.FutureTask;

/** Workloads that time hits which arrive at a fixed rate, from an application's thread. */
public final class Latency {
  private static final int LARGE_READS_PER_SECOND = 50;

  private Latency() {}

  public static Workload hits(int perSecond) {
    return stage -> {
      Operation hit = hit(new Data(Shape.USUAL), stage.store());
      return length -> OpenLoop.run(hit, perSecond, length).figures();
    };
  }

  /** Times small reads while the same client also reads values of 1 MB. */
  public static Workload besideLargeValues(int perSecond) {
    return stage -> {
      Client client = stage.connect();
      Operation small = hit(new Data(Shape.USUAL), client.store(stage.cacheName(), Client.TTL));
      Operation large =
          hit(new Data(10, 1 << 20), client.store(stage.cacheName() + "-large", Client.TTL));
      return length -> {
        FutureTask<Latencies> noise =
            new FutureTask<>(() -> OpenLoop.run(large, LARGE_READS_PER_SECOND, length));
        new Thread(noise, "large-reads").start();
        Map<Metric, Double> figures = OpenLoop.run(small, perSecond, length).figures();
        noise.get();
        return figures;
      };
    };
  }

  static Operation hit(Data data, Store store) {
    return Operation.reading(data::anyKey, data.storedIn(store)::hit);
  }
}
