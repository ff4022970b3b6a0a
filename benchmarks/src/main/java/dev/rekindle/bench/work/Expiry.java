package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Expiring;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;

/**
 * Workloads on expiry events. They take the wall clock for Redis's, as both are on this machine.
 */
public final class Expiry {
  private static final int DUE = 20_000;
  private static final int DUE_PER_MILLI = 5;
  private static final Duration LEAD = Duration.ofMillis(1_500);
  private static final Duration GRACE = Duration.ofSeconds(6);
  private static final int READS_PER_SECOND = 1_000;

  /** How a consumer takes its events. */
  public enum Consumption {
    ONE_BY_ONE,
    IN_BATCHES,
    HANDLER
  }

  private Expiry() {}

  private static Instant now() {
    return Instant.now().truncatedTo(ChronoUnit.MILLIS);
  }

  /** Times the events of 20,000 entries, due over 4 s among long-lived ones. */
  public static Workload lateness(int longLived) {
    return stage -> {
      Client client = stage.connect();
      int due = stage.scaled(DUE);
      Events warmUp = new Events(client.expiring(stage.cacheName() + "-warm"), due);
      warmUp.listen(_ -> {});
      warmUp.write(0, due, now().plusMillis(500)).blockLast();
      var _ = warmUp.unsettled().await(1_500, TimeUnit.MILLISECONDS);

      Events events = new Events(client.expiring(stage.cacheName()), due);
      events.write(due, stage.scaled(longLived), now().plus(Duration.ofHours(12))).blockLast();
      return _ -> {
        Instant first = now().plus(LEAD);
        LongFunction<Instant> deadline = id -> first.plusMillis(id / DUE_PER_MILLI);
        Latencies lateness = new Latencies();
        AtomicInteger early = new AtomicInteger();
        events.listen(id -> {
          long nanos = Duration.between(deadline.apply(id), Instant.now()).toNanos();
          if (nanos < 0) {
            early.incrementAndGet();
          }
          lateness.record(Math.max(0, nanos));
        });
        Flux.range(0, due / DUE_PER_MILLI)
            .map(group -> (long) group * DUE_PER_MILLI)
            .flatMap(id -> events.write(id, DUE_PER_MILLI, deadline.apply(id)), 64)
            .blockLast();
        Duration wait = Duration.between(now(), deadline.apply(due).plus(stage.scaled(GRACE)));
        boolean all = events.unsettled().await(wait.toMillis(), TimeUnit.MILLISECONDS);
        double missing = all ? 0 : events.unsettled().getCount();
        Map<Metric, Double> figures = lateness.figures();
        figures.put(Metric.DELIVERED, due - missing);
        figures.put(Metric.UNDELIVERED, missing);
        figures.put(Metric.EARLY, (double) early.get());
        return figures;
      };
    };
  }

  /**
   * Times a consumer that starts on a backlog of overdue entries, until it has settled the last.
   */
  public static Workload backlog(int entries, Consumption how) {
    return stage -> {
      int count = stage.scaled(entries);
      Expiring cache = stage.connect().expiring(stage.cacheName());
      Events events = new Events(cache, count);
      events.write(0, count, now()).blockLast();
      return _ ->
          Meter.measure(
              stage.servers(),
              () -> {
                switch (how) {
                  case ONE_BY_ONE -> events.listen(_ -> {});
                  case IN_BATCHES -> events.listenInBatches();
                  case HANDLER -> events.handleAll(List.of(cache), Duration.ZERO);
                }
                Expect.done(events.unsettled());
                return (long) count;
              });
    };
  }

  /**
   * Times instances whose handlers, with default options, share a backlog. It ends when every event
   * has been acknowledged.
   */
  public static Workload handlers(int instances, int entries, Duration handlerTime) {
    return stage -> {
      int count = stage.scaled(entries);
      List<Expiring> caches =
          Stream.generate(() -> stage.connect().expiring(stage.cacheName()))
              .limit(instances)
              .toList();
      Events events = new Events(caches.getFirst(), count);
      events.write(0, count, now()).blockLast();
      return _ ->
          Meter.measure(
              stage.servers(),
              () -> {
                events.handleAll(caches, handlerTime);
                return (long) count;
              });
    };
  }

  /**
   * Times the reads of a plain Lettuce client, from a deadline that many entries share until their
   * last event.
   */
  public static Workload sharedDeadline(int entries) {
    return stage -> {
      int count = stage.scaled(entries);
      Client client = stage.connect();
      Client bystander = stage.own(Contender.LETTUCE.connect(stage.address()));
      Operation read = Latency.hit(new Data(Shape.USUAL), bystander.store("bystander", Client.TTL));

      // The deadline must lie beyond the writing, whose speed a twentieth of it shows.
      Events trial = new Events(client.expiring(stage.cacheName() + "-trial"), 0);
      trial.write(0, count / 20, now().plus(Client.TTL)).blockLast();
      Instant start = now();
      trial.write(count / 20, count / 20, now().plus(Client.TTL)).blockLast();
      Instant deadline = now().plus(Duration.between(start, now()).multipliedBy(30)).plus(LEAD);

      Events events = new Events(client.expiring(stage.cacheName()), count);
      events.write(0, count, deadline).blockLast();
      Expect.that(now().isBefore(deadline), "the deadline passed while the entries were written");
      return _ -> {
        events.listen(_ -> {});
        OpenLoop.run(read, READS_PER_SECOND, Duration.between(now(), deadline));
        stage.servers().watchSlowCommands();
        // Redis stops looking for expired keys while a few are left, so 99% ends the round.
        Instant limit = deadline.plus(Expect.PATIENCE);
        Map<Metric, Double> figures =
            OpenLoop.runUntil(
                    read,
                    READS_PER_SECOND,
                    () -> events.unsettled().getCount() <= count / 100 || now().isAfter(limit))
                .figures();
        double seconds = Duration.between(deadline, Instant.now()).toNanos() / 1e9;
        figures.put(Metric.RATE, (count - events.unsettled().getCount()) / seconds);
        figures.put(Metric.SLOWEST_COMMAND, stage.servers().slowestCommandMillis());
        return figures;
      };
    };
  }
}
