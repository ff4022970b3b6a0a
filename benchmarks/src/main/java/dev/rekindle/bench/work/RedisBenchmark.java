package dev.rekindle.bench.work;

import dev.rekindle.bench.work.Workload.Round;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The limit for hits: a C client that sends {@code MGET} and decodes nothing. */
final class RedisBenchmark {
  private static final int CONNECTIONS = 2;
  private static final int REQUESTS = 10_000;

  private RedisBenchmark() {}

  static Round mget(Stage stage, Shape shape) throws Exception {
    String key = stage.cacheName() + ":__rand_int__";
    String value = "x".repeat(shape.valueBytes());
    // Its keys are random: twelve writes for each key leave about one in 160,000 unwritten.
    run(stage, shape, List.of("-n", 12 * shape.keys(), "-P", 64, "SET", key, value));
    int batch = shape.inFlight() / CONNECTIONS;
    List<Object> mget = new ArrayList<>(List.of("-n", stage.scaled(REQUESTS), "MGET"));
    mget.addAll(Collections.nCopies(batch, key));
    return _ ->
        Map.of(Metric.RATE, batch * run(stage, shape, mget).number("\"MGET[^\"]*\",\"([\\d.]+)\""));
  }

  private static Tool run(Stage stage, Shape shape, List<Object> request) throws Exception {
    List<Object> command =
        new ArrayList<>(
            List.of(
                "redis-benchmark",
                "--csv",
                "-h",
                stage.address().host(),
                "-p",
                stage.address().port(),
                "-c",
                CONNECTIONS,
                "-r",
                shape.keys()));
    command.addAll(request);
    return Tool.run(command.toArray());
  }
}
