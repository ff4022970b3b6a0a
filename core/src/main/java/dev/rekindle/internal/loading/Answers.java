package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.codec.Compression;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.ReplyBudget;
import dev.rekindle.internal.support.Counters;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Ends callers. Each is decoded for, counted and signalled on a user thread, and keeps its place in
 * the admission limit until then. For the loop only.
 */
final class Answers<K, V> {
  /** Decoding this much takes too long for a server's event loop. */
  private static final int LARGE_BYTES = 128 << 10;

  private final Loop loop;
  private final Executor userThread;
  private final Admission admission;
  private final ReplyBudget budget;
  private final EntryJudge judge;
  private final Counters counters;
  private final BiConsumer<Caller<K, V>, StoredAnswer<V>> onUndecodable;

  /**
   * Creates it.
   *
   * @param onUndecodable takes back, on the loop, a caller whose value could not be decoded
   */
  Answers(
      Loop loop,
      Executor userThread,
      Admission admission,
      ReplyBudget budget,
      EntryJudge judge,
      Counters counters,
      BiConsumer<Caller<K, V>, StoredAnswer<V>> onUndecodable) {
    this.loop = loop;
    this.userThread = userThread;
    this.admission = admission;
    this.budget = budget;
    this.judge = judge;
    this.counters = counters;
    this.onUndecodable = onUndecodable;
  }

  /** Serves the entry that Redis holds: its value, or that the source has none. */
  void serve(Caller<K, V> caller, StoredAnswer<V> answer) {
    Entry entry = requireNonNull(answer.reading.entry());
    StoredAnswer.NearFill<V> near = answer.takeNearFill(judge);
    int bytes = entry.payload().length;
    budget.hold(bytes);
    threadFor(caller, entry.payload())
        .execute(() -> {
          V value = answer.copies == null ? null : answer.copies.take();
          budget.release(bytes);
          if (answer.copies != null && value == null) {
            if (near != null) {
              near.skip();
            }
            loop.execute(() -> onUndecodable.accept(caller, answer));
            return;
          }
          if (near != null) {
            near.fill(value);
          }
          if (value != null && answer.reading.now() >= entry.deadline()) {
            counters.staleAnswers.increment();
          }
          count(caller, counters.redisHits);
          emit(caller, value, value == null);
        });
  }

  /** Gives a caller its own copy of what another caller's loader returned, or else runs a task. */
  void copy(Caller<K, V> caller, LoadResult<V> result, Runnable onFailure) {
    threadFor(caller, requireNonNull(result.encoded()).payload())
        .execute(() -> {
          V value = requireNonNull(result.copies()).take();
          if (value == null) {
            loop.execute(onFailure);
          } else {
            count(caller, counters.misses);
            emit(caller, value, false);
          }
        });
  }

  /** Serves a near copy, or null for a known absence, in place of a read that failed. */
  void nearCopy(Caller<K, V> caller, @Nullable V value, RuntimeException failure) {
    counters.fallbacks.increment();
    count(caller, counters.nearHits);
    caller.fellBack(failure);
    caller.origin.answeredOn().execute(() -> emit(caller, value, value == null));
  }

  /** Ends a miss, with what the caller's loader returned if it has one. */
  void miss(Caller<K, V> caller, @Nullable V value) {
    count(caller, counters.misses);
    caller.origin.answeredOn().execute(() -> emit(caller, value, false));
  }

  void fail(Caller<K, V> caller, Throwable error) {
    caller
        .origin
        .answeredOn()
        .execute(() -> {
          leave(caller);
          caller.emitError(error);
        });
  }

  /** Ends a caller whose subscriber has gone. */
  void leave(Caller<K, V> caller) {
    admission.leave(caller.id.weight());
    caller.parked();
  }

  /** Counts a read as a hit or a miss, unless it was counted before it went round again. */
  void count(Caller<K, V> caller, LongAdder counter) {
    if (!caller.countedAsRead) {
      caller.countedAsRead = true;
      counter.increment();
    }
  }

  private Executor threadFor(Caller<K, V> caller, byte[] payload) {
    boolean mayBeLarge = payload.length >= LARGE_BYTES || Compression.isMarked(payload);
    return mayBeLarge ? userThread : caller.origin.answeredOn();
  }

  private void emit(Caller<K, V> caller, @Nullable V value, boolean knownAbsent) {
    leave(caller);
    caller.emit(value, knownAbsent);
  }
}
