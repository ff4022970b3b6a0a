package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Expiring;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Store;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Workloads that show what a contender costs Redis when no calls are being made. */
public final class Footprint {
  private static final int ENTRIES = 50_000;
  private static final Duration IDLE = Duration.ofSeconds(5);

  private Footprint() {}

  /** Measures Redis's memory for each entry, and that of a plain {@code SET} with a TTL. */
  public static Workload bytesPerEntry(boolean expiring) {
    return stage ->
        _ -> {
          Data data = new Data(stage.scaled(ENTRIES), Item.USUAL_BYTES);
          Store plain =
              stage
                  .own(Contender.LETTUCE_TUNED.connect(stage.address()))
                  .store(stage.cacheName(), Client.TTL);
          double plainBytes = memoryOf(stage, () -> data.write(plain::put)) / data.size();
          Client client = stage.connect();
          Runnable write;
          if (expiring) {
            Expiring cache = client.expiring(stage.cacheName());
            write =
                () ->
                    data.write(
                        (_, item) -> cache.write(List.of(item), Instant.now().plus(Client.TTL)));
          } else {
            Store store = client.store(stage.cacheName(), Client.TTL);
            write = () -> data.write(store::put);
          }
          double bytes = memoryOf(stage, write) / data.size();
          return Map.of(
              Metric.BYTES, Math.rint(bytes), Metric.EXTRA_BYTES, Math.rint(bytes - plainBytes));
        };
  }

  /** Measures what a flush frees, as the clients' buffers also grow during the writing. */
  private static double memoryOf(Stage stage, Runnable write) throws InterruptedException {
    write.run();
    // Lets Redis finish growing its hash tables.
    Thread.sleep(300);
    double full = stage.servers().usedBytes();
    stage.servers().flush();
    return full - stage.servers().usedBytes();
  }

  /**
   * Measures an instance that listens to 100 expiring caches, each with an entry due in an hour.
   */
  public static Workload idle() {
    return stage -> {
      if (stage.contender() != Contender.NONE) {
        Client client = stage.connect();
        for (int i = 0; i < 100; i++) {
          Events events = new Events(client.expiring(stage.cacheName() + i), 0);
          events.write(0, 1, Instant.now().plus(Duration.ofHours(1))).blockLast();
          events.listen(_ -> {});
        }
        Thread.sleep(1_500);
      }
      return _ -> {
        long millis = stage.scaled(IDLE).toMillis();
        double commands = stage.servers().commands();
        double cpu = stage.servers().cpuMicros();
        Thread.sleep(millis);
        return Map.of(
            Metric.REDIS_LOAD, (stage.servers().cpuMicros() - cpu) / 10 / millis,
            Metric.COMMAND_RATE, (stage.servers().commands() - commands) * 1e3 / millis);
      };
    };
  }
}
