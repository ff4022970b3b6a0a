package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Lets a bounded number of tasks run at a time, in order of arrival. Its state belongs to the loop.
 */
final class Permits {
  private final Loop loop;
  private final long maxWaitMillis;
  private final Supplier<RuntimeException> onTimeout;
  private final Set<Ticket> waiting = new LinkedHashSet<>();
  private final Set<Object> urgent = new HashSet<>();
  private int free;

  Permits(Loop loop, int permits, long maxWaitMillis, Supplier<RuntimeException> onTimeout) {
    this.loop = loop;
    this.free = permits;
    this.maxWaitMillis = maxWaitMillis;
    this.onTimeout = onTimeout;
  }

  /** Returns the task for some keys, run under a permit. Thread-safe. */
  <T> Mono<T> guard(Mono<T> task, Set<?> keys) {
    return Mono.using(
        () -> new Ticket(keys),
        ticket -> Mono.<Void>create(turn -> loop.execute(() -> ticket.enter(turn))).then(task),
        ticket -> loop.execute(ticket::leave));
  }

  /**
   * Lets the key's task run beyond the bound, now or when it arrives, until the key is forgotten.
   */
  void hurry(Object key) {
    if (urgent.add(key)) {
      waiting.stream().filter(ticket -> ticket.keys.contains(key)).toList().forEach(Ticket::take);
    }
  }

  void forget(Object key) {
    urgent.remove(key);
  }

  private void grant() {
    while (free > 0 && !waiting.isEmpty()) {
      waiting.iterator().next().take();
    }
  }

  private final class Ticket {
    final Set<?> keys;
    private @Nullable MonoSink<Void> turn;
    private Disposable timer = Disposables.disposed();
    private boolean holds;
    private boolean left;

    Ticket(Set<?> keys) {
      this.keys = keys;
    }

    void enter(MonoSink<Void> sink) {
      if (left) {
        return;
      }
      turn = sink;
      waiting.add(this);
      grant();
      if (!holds && urgent.stream().anyMatch(keys::contains)) {
        take();
      }
      if (!holds) {
        timer =
            loop.after(
                maxWaitMillis,
                () -> {
                  leave();
                  sink.error(onTimeout.get());
                });
      }
    }

    void take() {
      waiting.remove(this);
      timer.dispose();
      holds = true;
      free--;
      Loop.run(requireNonNull(turn)::success);
    }

    void leave() {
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
