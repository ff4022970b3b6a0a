package dev.rekindle.internal.loading;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The callers of one load, in their order of arrival. For the loop only. */
final class WaitingCallers<K, V> {
  private List<Caller<K, V>> callers = new ArrayList<>(1);
  private int cancelled;

  void add(Caller<K, V> caller) {
    callers.add(caller);
  }

  /** Notes a cancellation, and returns whether so many have come that they should be taken out. */
  boolean oneCancelled() {
    return ++cancelled > callers.size() / 2;
  }

  boolean isEmpty() {
    return callers.size() == cancelled;
  }

  /** Returns the longest-waiting caller that is not cancelled, or null. */
  @Nullable Caller<K, V> first() {
    for (Caller<K, V> caller : callers) {
      if (!caller.cancelled) {
        return caller;
      }
    }
    return null;
  }

  void forEach(Consumer<Caller<K, V>> action) {
    callers.forEach(action);
  }

  List<Caller<K, V>> takeAll() {
    List<Caller<K, V>> all = callers;
    callers = new ArrayList<>(0);
    cancelled = 0;
    return all;
  }

  /** Takes out those that are leaving, and those that are cancelled. */
  List<Caller<K, V>> take(Predicate<Caller<K, V>> leaving) {
    List<Caller<K, V>> taken = new ArrayList<>();
    for (Caller<K, V> caller : takeAll()) {
      (caller.cancelled || leaving.test(caller) ? taken : callers).add(caller);
    }
    return taken;
  }
}
