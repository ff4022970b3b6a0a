package dev.rekindle.bench;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Cell;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The contenders' JVMs: each starts when first needed, and stays warm until its last cell. */
final class Workers {
  static final String HEAP = "1g";

  private record Key(Contender contender, String heap, boolean cold) {
    static Key of(Cell cell, Contender contender) {
      boolean small = cell.setting() == Cell.Setting.SMALL_HEAP && contender == Contender.REKINDLE;
      return new Key(contender, small ? "128m" : HEAP, cell.setting() == Cell.Setting.COLD);
    }
  }

  private final Map<Key, WorkerJvm> running = new HashMap<>();
  private final Options options;

  Workers(Options options) {
    this.options = options;
  }

  WorkerJvm get(Cell cell, Contender contender) throws IOException {
    Key key = Key.of(cell, contender);
    WorkerJvm jvm = running.get(key);
    if (jvm == null) {
      List<String> flags =
          new ArrayList<>(
              List.of(
                  "-Xms" + key.heap(),
                  "-Xmx" + key.heap(),
                  "-XX:+UseG1GC",
                  "-XX:+ExitOnOutOfMemoryError"));
      flags.add(options.smoke ? "-XX:TieredStopAtLevel=1" : "-XX:+AlwaysPreTouch");
      flags.add("-D" + Bench.LOGGING_PROPERTY + "=" + Bench.LOGGING);
      flags.addAll(options.flagsFor(contender));
      jvm = new WorkerJvm(contender, flags, options.smoke);
      running.put(key, jvm);
    }
    return jvm;
  }

  /** Drops a JVM that is no longer cold, or that failed and may still be making calls. */
  void discard(Cell cell, Contender contender) {
    WorkerJvm jvm = running.remove(Key.of(cell, contender));
    if (jvm != null) {
      jvm.kill();
    }
  }

  Duration cpuOfAllBut(WorkerJvm measured) {
    return running.values().stream()
        .filter(jvm -> jvm != measured)
        .map(WorkerJvm::cpu)
        .reduce(Duration.ZERO, Duration::plus);
  }

  void keepOnlyFor(List<Cell> cells) throws IOException, InterruptedException {
    Set<Key> needed =
        cells.stream()
            .flatMap(cell -> cell.contenders().stream().map(who -> Key.of(cell, who)))
            .collect(Collectors.toSet());
    for (Map.Entry<Key, WorkerJvm> jvm : running.entrySet()) {
      if (!needed.contains(jvm.getKey())) {
        jvm.getValue().stop();
      }
    }
    running.keySet().retainAll(needed);
  }
}
