package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.peers.Annotated;
import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Lookup;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Near hits under JMH, on one thread. Each round is a new fork with this JVM's flags. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters, then calls open().
public class InProcess {
  private static final TimeValue ITERATION = TimeValue.milliseconds(250);

  @Param("REKINDLE")
  public Contender contender;

  @Param("")
  public String primary;

  @Param("false")
  public boolean annotated;

  private Client client;
  private Operation hit;
  private final AtomicLong ends = new AtomicLong();
  private @Nullable Throwable fault;
  private final Consumer<@Nullable Throwable> onEnd = this::end;

  public static Workload nearHits(boolean annotated) {
    return stage ->
        length -> {
          RunResult result =
              new Runner(
                      new OptionsBuilder()
                          .include(InProcess.class.getName())
                          .param("contender", stage.contender().name())
                          .param("primary", stage.address().primaries().getFirst())
                          .param("annotated", String.valueOf(annotated))
                          .forks(1)
                          .warmupIterations(stage.scaled(annotated ? 10 : 6))
                          .warmupTime(ITERATION)
                          .measurementIterations(1)
                          .measurementTime(TimeValue.milliseconds(length.toMillis()))
                          .addProfiler(GCProfiler.class)
                          .shouldFailOnError(true)
                          .verbosity(VerboseMode.SILENT)
                          .build())
                  .runSingle();
          return Map.of(
              Metric.RATE, result.getPrimaryResult().getScore(),
              Metric.ALLOCATED,
                  Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                      .getScore());
        };
  }

  @Setup
  public void open() {
    Data data = new Data(Shape.USUAL);
    Database database = new Database(data);
    client = contender.connect(new Address(List.of(primary)));
    Lookup cache =
        annotated
            ? client.annotated(contender.cacheName(), Annotated.Mode.NEAR, database)
            : client.near(contender.cacheName(), database);
    database.fill(cache);
    hit = Operation.reading(data::anyKey, cache::apply);
  }

  /** Makes the publisher, subscribes, and checks the value. */
  @Benchmark
  public void nearHit() {
    long before = ends.getPlain();
    hit.start(onEnd);
    // A near hit has ended by now. Any other read is waited for, so that it counts in full.
    while (ends.getAcquire() == before) {
      Thread.onSpinWait();
    }
  }

  private void end(@Nullable Throwable error) {
    if (error != null) {
      fault = error;
    }
    ends.setRelease(ends.getPlain() + 1);
  }

  @TearDown
  public void close() {
    client.close();
    Expect.noFault(fault);
  }
}
