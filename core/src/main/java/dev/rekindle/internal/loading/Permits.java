package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Loop;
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
  private int free;

  Permits(Loop loop, int permits, long maxWaitMillis, Supplier<RuntimeException> onTimeout) {
    this.loop = loop;
    this.free = permits;
    this.maxWaitMillis = maxWaitMillis;
    this.onTimeout = onTimeout;
  }

  /** Returns the task, run under a permit. Thread-safe. */
  <T> Mono<T> guard(Mono<T> task) {
    return Mono.using(
        Ticket::new,
        ticket -> Mono.<Void>create(turn -> loop.execute(() -> ticket.enter(turn))).then(task),
        ticket -> loop.execute(ticket::leave));
  }

  private void grant() {
    while (free > 0 && !waiting.isEmpty()) {
      waiting.iterator().next().take();
    }
  }

  private final class Ticket {
    private @Nullable MonoSink<Void> turn;
    private Disposable timer = Disposables.disposed();
    private boolean holds;
    private boolean left;

    void enter(MonoSink<Void> sink) {
      if (left) {
        return;
      }
      turn = sink;
      waiting.add(this);
      grant();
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
