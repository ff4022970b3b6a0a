package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Scheduler;

/**
 * Lets a bounded number of tasks run at a time, in order of arrival. Its state belongs to the loop.
 */
final class Permits {
  private final Loop loop;
  private final Scheduler userThread;
  private final long maxWaitMillis;
  private final Supplier<RuntimeException> onTimeout;
  private final SequencedSet<Ticket> waiting = new LinkedHashSet<>();
  private int free;

  Permits(
      Loop loop,
      Scheduler userThread,
      int permits,
      long maxWaitMillis,
      Supplier<RuntimeException> onTimeout) {
    this.loop = loop;
    this.userThread = userThread;
    this.free = permits;
    this.maxWaitMillis = maxWaitMillis;
    this.onTimeout = onTimeout;
  }

  /** Thread-safe. */
  Ticket ticket() {
    return new Ticket();
  }

  private void grant() {
    while (free > 0 && !waiting.isEmpty()) {
      waiting.getFirst().take();
    }
  }

  /** One task's place in the queue. */
  final class Ticket {
    private @Nullable MonoSink<Void> turn;
    private Disposable timer = Disposables.disposed();
    private boolean urgent;
    private boolean holds;
    private boolean left;

    /** Returns the task, subscribed to on a user thread once it has a permit. Thread-safe. */
    <T> Mono<T> guard(Mono<T> task) {
      return Mono.using(
          () -> this,
          _ ->
              Mono.<Void>create(sink -> loop.execute(() -> enter(sink)))
                  .publishOn(userThread)
                  .then(task),
          _ -> loop.execute(this::leave));
    }

    /** Lets the task run beyond the bound, now or when it arrives. */
    void hurry() {
      urgent = true;
      if (waiting.contains(this)) {
        take();
      }
    }

    private void enter(MonoSink<Void> sink) {
      if (left) {
        return;
      }
      turn = sink;
      if (urgent || free > 0) {
        take();
        return;
      }
      waiting.add(this);
      timer =
          loop.after(
              maxWaitMillis,
              () -> {
                leave();
                sink.error(onTimeout.get());
              });
    }

    private void take() {
      waiting.remove(this);
      timer.dispose();
      holds = true;
      free--;
      requireNonNull(turn).success();
    }

    private void leave() {
      left = true;
      waiting.remove(this);
      timer.dispose();
      if (holds) {
        holds = false;
        free++;
        grant();
      }
    }
  }
}
