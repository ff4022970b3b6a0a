package dev.rekindle.internal.loading;

import dev.rekindle.internal.support.Declined;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The callers that wait in a flight, and the rule for answering them: a caller takes a result only
 * if what vouches for it began after the caller subscribed. The others go round again.
 */
final class Callers<K, V> {
  private final Lookups<K, V> lookups;
  private List<Call<K, V>> calls = new ArrayList<>(1);
  private int cancelled;

  Callers(Lookups<K, V> lookups) {
    this.lookups = lookups;
  }

  void add(Call<K, V> call) {
    calls.add(call);
  }

  /** Notes that one of them was cancelled. */
  void oneLeft() {
    if (++cancelled > calls.size() / 2) {
      calls.removeIf(Call::isFinished);
      cancelled = 0;
    }
  }

  boolean isEmpty() {
    return calls.size() == cancelled;
  }

  /** Returns the longest-waiting caller, whose loader is used, or null. */
  @Nullable Call<K, V> first() {
    for (Call<K, V> call : calls) {
      if (!call.isFinished()) {
        return call;
      }
    }
    return null;
  }

  void park() {
    calls.forEach(Call::parked);
  }

  /**
   * Answers everyone.
   *
   * @param vouchedAt the sequence number at which the loader started, or the confirming command was
   *     sent
   * @param lease the lease whose empty result those who go round may accept
   */
  void answer(@Nullable V value, long vouchedAt, long lease) {
    for (Call<K, V> call : takeAll()) {
      if (call.since < vouchedAt) {
        call.succeed(value);
      } else {
        call.awaited = lease;
        lookups.route(call);
      }
    }
  }

  /** Fails everyone, after a look for a stale copy if the cache serves those. */
  void fail(Throwable error, boolean allowStale) {
    for (Call<K, V> call : takeAll()) {
      if (error instanceof Declined && !call.expectsDeclined()) {
        lookups.route(call);
      } else if (allowStale) {
        call.failure = error;
        lookups.route(call);
      } else {
        call.fail(error);
      }
    }
  }

  /** Sends everyone to look for a stale copy. */
  void dismissAsSlow() {
    calls.forEach(call -> call.slow = true);
    dismissAfter(0);
  }

  /** Sends round again those who subscribed after a sequence number. */
  void dismissAfter(long sequence) {
    for (Call<K, V> call : takeAll(call -> call.since > sequence)) {
      lookups.route(call);
    }
  }

  private List<Call<K, V>> takeAll() {
    return takeAll(call -> true);
  }

  private List<Call<K, V>> takeAll(Predicate<Call<K, V>> leaving) {
    List<Call<K, V>> taken = calls;
    calls = new ArrayList<>(0);
    cancelled = 0;
    int count = 0;
    for (Call<K, V> call : taken) {
      if (call.isFinished() || leaving.test(call)) {
        call.flight = null;
        taken.set(count++, call);
      } else {
        calls.add(call);
      }
    }
    return calls.isEmpty() ? taken : taken.subList(0, count);
  }
}
