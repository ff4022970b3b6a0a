package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.testing.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** The worker processes of a round. Each has a seat, which a restarted worker takes over. */
final class Crew implements AutoCloseable {
  static final int SEATS = 3;

  private final History history;
  private final Path historyFile;
  private final List<String> uris;
  private final List<Path> overrides;
  private final List<Subject> subjects;
  private final long seed;
  private final Instant origin;
  private final String agent;
  private final ChildJvm[] children = new ChildJvm[SEATS];
  private final int[] numbers = new int[SEATS];
  private final List<String> complaints = new ArrayList<>();
  private int started;

  Crew(
      History history,
      Path historyFile,
      List<String> uris,
      List<Path> overrides,
      List<Subject> subjects,
      long seed,
      Instant origin)
      throws IOException {
    this.history = history;
    this.historyFile = historyFile;
    this.uris = uris;
    this.overrides = overrides;
    this.subjects = subjects;
    this.seed = seed;
    this.origin = origin;
    agent = WallClock.agentOption(historyFile.getParent());
  }

  void start() {
    long before = history.now();
    for (int seat = 0; seat < SEATS; seat++) {
      launch(seat);
    }
    for (int seat = 0; seat < SEATS; seat++) {
      awaitStart(seat, before);
    }
  }

  /** Returns the number under which the seat's current worker appears in the history. */
  int number(int seat) {
    return numbers[seat];
  }

  ChildJvm process(int seat) {
    return children[seat];
  }

  void replace(int seat) {
    long before = history.now();
    kill(seat);
    launch(seat);
    awaitStart(seat, before);
  }

  void skew(int seat, long millis) {
    children[seat].send(Long.toString(millis));
    assertThat(Long.parseLong(await(seat, "skewed ")))
        .as("the skew that the worker's libraries see")
        .isBetween(millis - 30_000, millis);
  }

  /** Lets every call finish and every event be acknowledged, and ends the workers. */
  void finish() {
    for (ChildJvm child : children) {
      child.send("stop");
    }
    for (int seat = 0; seat < SEATS; seat++) {
      await(seat, "stopped");
    }
    children[0].send("drain");
    await(0, "drained");
    for (int seat = 0; seat < SEATS; seat++) {
      kill(seat);
    }
  }

  /** Returns the errors that workers printed and that no fault accounts for. */
  List<String> complaints() {
    return complaints;
  }

  @Override
  public void close() {
    for (ChildJvm child : children) {
      if (child != null) {
        child.kill();
      }
    }
  }

  private void launch(int seat) {
    int number = started++;
    numbers[seat] = number;
    List<String> options =
        List.of(
            agent,
            "-Xmx128m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:+ExitOnOutOfMemoryError",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
            "-Dio.lettuce.core.epoll=" + (seat == 0));
    children[seat] =
        ChildJvm.start(
            options,
            overrides,
            Worker.class,
            historyFile.toString(),
            Integer.toString(number),
            uris.get(seat),
            Long.toString(seed * 1000 + number),
            origin.toString(),
            String.join(",", subjects.stream().map(Subject::name).toList()));
  }

  private void awaitStart(int seat, long launched) {
    assertThat(Long.parseLong(await(seat, "started ")))
        .as("the worker's nanoTime, which the checker compares across processes")
        .isBetween(launched, history.now());
  }

  private void kill(int seat) {
    long start = history.now();
    assertThat(children[seat].isAlive())
        .as(() -> "a worker died: " + children[seat].readToEnd())
        .isTrue();
    children[seat].kill();
    history.period(Kind.DEATH, numbers[seat], start);
    children[seat].readToEnd().forEach(this::note);
  }

  private String await(int seat, String prefix) {
    while (true) {
      String line = children[seat].awaitLine("");
      if (line.startsWith(prefix)) {
        return line.substring(prefix.length());
      }
      note(line);
    }
  }

  private void note(String line) {
    if (line.startsWith(Worker.COMPLAINT)
        || line.contains(" ERROR ")
        || line.startsWith("Exception in")) {
      complaints.add(line);
    }
  }
}
