package dev.rekindle.schedule;

import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ReactiveCache;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.LoadCycleException;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Runs two instances on one real Redis, with a seed choosing what happens next: a call, a command,
 * a reply, a push, a hand-off, a loader's end, a timer, a cancellation or a lost connection. Then
 * everything takes its course, and every call must end.
 */
final class SeededRun {
  private static final int STEPS = 300;
  private static final Duration LONGEST_STRIDE = Duration.ofSeconds(1);
  private static final Duration TIME_TO_END = SteppedInstance.BEYOND_A_RUN.multipliedBy(3);

  /** The seed's steps, and the calls' results among them. */
  final List<String> trace = new CopyOnWriteArrayList<>();

  private final long seed;
  private final RedisServer server;
  private final HeldLoop loop;
  private final Random random;
  private final RandomCalls application;
  private final List<SteppedInstance> instances = new ArrayList<>();
  private final List<ReactiveCache<String, String>> caches = new ArrayList<>();
  private boolean losesWakeUps;
  private volatile boolean tracing = true;

  SeededRun(long seed, RedisServer server, HeldLoop loop) {
    this.seed = seed;
    this.server = server;
    this.loop = loop;
    this.random = new Random(new Random(seed).nextLong());
    this.application = new RandomCalls(random, this::note);
  }

  /** Breaks the engine on purpose: halfway through, the user threads miss their wake-ups. */
  SeededRun losingWakeUps() {
    losesWakeUps = true;
    return this;
  }

  SeededRun run() throws IOException, InterruptedException {
    server.commands().flushall();
    try (SteppedInstance a = new SteppedInstance("A", server, loop);
        SteppedInstance b = new SteppedInstance("B", server, loop)) {
      instances.addAll(List.of(a, b));
      instances.forEach(instance -> caches.add(application.cacheOn(instance.rekindle)));
      runUntil(() -> a.rekindle.isAvailable() && b.rekindle.isAvailable() && work().isEmpty(), 0);
      try {
        followTheSeed();
        tracing = false;
        runUntil(() -> application.unfinished().isEmpty(), TIME_TO_END.toNanos());
        check();
      } finally {
        Future<?> closed =
            CompletableFuture.allOf(
                a.rekindle.closeAsync().toFuture(), b.rekindle.closeAsync().toFuture());
        runUntil(closed::isDone, Long.MAX_VALUE);
      }
    }
    return this;
  }

  private void followTheSeed() throws InterruptedException {
    for (int step = 0; step < STEPS; step++) {
      List<Step> choices = choices();
      if (losesWakeUps && step > STEPS / 2) {
        instances.forEach(instance -> instance.engine.handoffs().clear());
      }
      if (!choices.isEmpty()) {
        Step next = choices.get(random.nextInt(choices.size()));
        note(next.name());
        next.action().run();
      }
      // Otherwise the loop finds this step and the next together, in one turn.
      if (random.nextInt(4) > 0) {
        loop.settle();
      }
    }
    loop.settle();
  }

  private List<Step> choices() {
    int side = random.nextInt(instances.size());
    SteppedInstance instance = instances.get(side);
    int kind = random.nextInt(1000);
    if (kind < 120) {
      return List.of(application.call(instance.name, caches.get(side)));
    } else if (kind < 200) {
      return application.loaderEndings();
    } else if (kind < 225) {
      return application.cancellations();
    } else if (kind < 290) {
      return instance.timers(Duration.ofMillis(kind < 280 ? 250 : 3_000));
    } else if (kind < 291) {
      return List.of(instance.hangUp());
    }
    return work();
  }

  private List<Step> work() {
    return ofEachInstance(SteppedInstance::work);
  }

  private List<Step> ofEachInstance(Function<SteppedInstance, List<Step>> steps) {
    return instances.stream().map(steps).flatMap(List::stream).toList();
  }

  /** Takes the steps in their natural order, and lets up to this much time pass when idle. */
  private void runUntil(BooleanSupplier done, long nanos) throws IOException, InterruptedException {
    long start = latestTime();
    long realStart = System.nanoTime();
    for (loop.settle(); !done.getAsBoolean() && latestTime() - start <= nanos; loop.settle()) {
      assertThat(Duration.ofNanos(System.nanoTime() - realStart))
          .as("the time that seed %d takes", seed)
          .isLessThan(Duration.ofMinutes(1));
      for (SteppedInstance instance : instances) {
        instance.accept();
      }
      List<Step> steps = new ArrayList<>(work());
      steps.addAll(application.loaderEndings());
      steps.forEach(step -> step.action().run());
      if (steps.isEmpty() && nanos > 0) {
        passTime((latestTime() - start) / 20);
      }
    }
  }

  /** Fires each instance's next timer late. The strides grow, so that a long wait is soon over. */
  private void passTime(long stride) {
    for (SteppedInstance instance : instances) {
      instance.engine.skip(Math.min(stride, LONGEST_STRIDE.toNanos()));
      instance.engine.timers().stream()
          .min(comparingLong(timer -> timer.due))
          .ifPresent(timer -> timer.fire());
    }
  }

  private long latestTime() {
    return instances.stream().mapToLong(instance -> instance.engine.nanos()).max().orElseThrow();
  }

  private void check() {
    String context = "seed " + seed + ", after\n" + String.join("\n", trace) + "\n";
    assertThat(application.unfinished()).as("calls that never end in %s", context).isEmpty();
    assertThat(application.calls)
        .as("calls with an undocumented error in %s", context)
        .filteredOn(call -> call.outcome().state() == Future.State.FAILED)
        .map(call -> call.outcome().exceptionNow())
        .allMatch(SeededRun::isDocumented);
  }

  private static boolean isDocumented(Throwable error) {
    return error instanceof RekindleException
        || error instanceof IOException
        || error instanceof LoadCycleException;
  }

  private void note(String event) {
    if (tracing) {
      trace.add(event);
    }
  }
}
