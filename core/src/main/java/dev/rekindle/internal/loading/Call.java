package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.Declined;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * One caller's wish for one key, from its subscription to its answer. Its state belongs to the
 * loop.
 */
abstract class Call<K, V> {
  final K key;
  final Key id;

  /** The loop's sequence number when it was taken in, which is after it subscribed. */
  long since;

  /** The token of the lease that it has waited for, whose empty result it accepts. */
  long awaited;

  /** Why its load failed, while it looks for a stale copy instead. */
  @Nullable Throwable failure;

  /** Whether it has waited out the soft timeout. */
  boolean slow;

  /** The flight that it is waiting in. */
  @Nullable Flight<K, V> flight;

  /** The next caller of the same read. */
  @Nullable Call<K, V> next;

  private final Admission admission;
  private boolean counted;
  private boolean finished;

  Call(K key, Key id, Admission admission) {
    this.key = key;
    this.id = id;
    this.admission = admission;
  }

  abstract boolean hasLoader();

  /** Returns the key's load. It is subscribed to on the loop. */
  abstract Mono<V> load();

  abstract ContextView context();

  /** Returns whether it knows what to do with a {@link Declined}. */
  boolean expectsDeclined() {
    return false;
  }

  /** Called whenever it joins a flight, from which moment a cancellation matters. */
  void joined() {}

  /** Called once it no longer waits for Redis: it waits for a load, or is finished. */
  void parked() {}

  abstract void emit(@Nullable V value);

  abstract void emitError(Throwable error);

  /** Adds one to a counter, unless this call was counted before it went round again. */
  final void countOnce(LongAdder counter) {
    if (!counted) {
      counted = true;
      counter.increment();
    }
  }

  final boolean isFinished() {
    return finished;
  }

  final void succeed(@Nullable V value) {
    if (finish()) {
      try {
        emit(value);
      } catch (Throwable e) {
        Loop.dropped(e);
      }
    }
  }

  final void fail(Throwable error) {
    if (finish()) {
      Loop.run(() -> emitError(error));
    }
  }

  final void cancel() {
    if (finish() && flight != null) {
      flight.callerLeft();
    }
  }

  private boolean finish() {
    if (finished) {
      return false;
    }
    finished = true;
    admission.leave(1);
    parked();
    return true;
  }
}
