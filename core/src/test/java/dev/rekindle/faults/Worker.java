package dev.rekindle.faults;

import dev.rekindle.ExpiryStats;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.faults.Op.Kind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** One application instance, with default connection settings, in a process of its own. */
final class Worker {
  /** Starts a line of output that fails the run. */
  static final String COMPLAINT = "unexpected: ";

  /** With more, a busy machine keeps calls waiting until they are outages, and little is judged. */
  private static final int IN_FLIGHT = 96;

  private static final int CALLS_PER_MILLISECOND = 12;

  private final Semaphore slots = new Semaphore(IN_FLIGHT);
  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
  private final History history;
  private final int number;
  private final Rekindle rekindle;
  private final Workload workload;

  private volatile boolean stopping;
  private long lastLook;
  private long fallbacks;
  private boolean wasAvailable;
  private Set<Subject> wereRepairing = Set.of();

  private Worker(String[] args) throws IOException {
    history = new History(Path.of(args[0]));
    number = Integer.parseInt(args[1]);
    lastLook = history.now();
    rekindle = Rekindle.connect(args[2]);
    workload =
        new Workload(
            rekindle,
            history,
            number,
            Long.parseLong(args[3]),
            Instant.parse(args[4]),
            Stream.of(args[5].split(",", -1)).map(Subject::valueOf).toList());
  }

  /**
   * Takes the history's file, its own number, a URI, a seed, the instant of the history's zero, and
   * the caches to call.
   */
  public static void main(String[] args) throws Exception {
    Hooks.onErrorDropped(error -> System.out.println(COMPLAINT + "dropped " + error));
    new Worker(args).run();
  }

  private void run() throws IOException, InterruptedException {
    var watching =
        threads.scheduleWithFixedDelay(this::lookForTrouble, 0, 20, TimeUnit.MILLISECONDS);
    var calling = threads.scheduleWithFixedDelay(this::call, 0, 1, TimeUnit.MILLISECONDS);
    workload.consume();
    workload.consumeSessions();
    System.out.println("started " + history.now());
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      if (calling.isDone() || watching.isDone()) {
        System.out.println(COMPLAINT + "a task died: " + calling + ", " + watching);
      }
      switch (line) {
        case "stop" -> {
          stopping = true;
          workload.drain();
          slots.acquire(IN_FLIGHT);
          System.out.println("stopped");
        }
        case "drain" -> drain();
        default -> skew(Long.parseLong(line));
      }
    }
  }

  private void call() {
    for (int i = 0;
        i < CALLS_PER_MILLISECOND && !stopping && !history.isNearlyFull() && slots.tryAcquire();
        i++) {
      workload.next().doFinally(signal -> slots.release()).subscribe();
    }
  }

  /** A busy machine can cause an outage that the harness did not plan. */
  private void lookForTrouble() {
    long look = history.now();
    long counted = workload.fallbacks();
    boolean available = rekindle.isAvailable();
    if (!available || !wasAvailable || counted != fallbacks) {
      history.period(Kind.TROUBLE, number, lastLook);
    }
    Set<Subject> repairing = workload.repairing();
    for (Subject subject : Subject.values()) {
      if (repairing.contains(subject) || wereRepairing.contains(subject)) {
        history.period(Kind.REPAIR, number, subject, lastLook);
      }
    }
    wereRepairing = repairing;
    lastLook = look;
    fallbacks = counted;
    wasAvailable = available;
  }

  /** Answers with the skew that Reactor sees, to show that the agent works. */
  private static void skew(long millis) {
    WallClock.skew(millis);
    long seen = Schedulers.immediate().now(TimeUnit.MILLISECONDS) - System.currentTimeMillis();
    System.out.println("skewed " + seen);
  }

  /** Waits until every deadline has passed and Redis holds no event. */
  private void drain() {
    Mono.delay(Subject.EXPIRING.ttl().multipliedBy(2))
        .thenMany(workload.expiring().expiryStats().concatWith(workload.sessions().expiryStats()))
        .concatWith(workload.expiring().group(Workload.SECOND_GROUP).expiryStats())
        .all(new ExpiryStats(0, 0, 0, Duration.ZERO)::equals)
        .retryWhen(Retry.indefinitely().filter(RedisUnavailableException.class::isInstance))
        .repeat()
        .filter(drained -> drained)
        .blockFirst();
    System.out.println("drained");
  }
}
