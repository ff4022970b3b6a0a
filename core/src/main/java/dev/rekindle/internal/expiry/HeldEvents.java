package dev.rekindle.internal.expiry;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.storage.Events;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/**
 * The events that this instance holds for one cache, so that closing can let go of them. An event
 * is forgotten once it is settled, or its visibility timeout has passed. Publishers are
 * thread-safe; the rest is for the loop.
 */
final class HeldEvents {
  private final Loop loop;
  private final Events events;
  private final long visibilityMillis;

  /** When each claim lapses, earliest first. */
  private final Map<Event.Receipt, Long> held = new LinkedHashMap<>();

  HeldEvents(Loop loop, Events events, long visibilityMillis) {
    this.loop = loop;
    this.events = events;
    this.visibilityMillis = visibilityMillis;
  }

  void hold(List<Event> claimed) {
    long now = loop.millis();
    for (Iterator<Long> lapses = held.values().iterator();
        lapses.hasNext() && lapses.next() < now; ) {
      lapses.remove();
    }
    Long lapse = now + visibilityMillis;
    claimed.forEach(event -> held.put(event.receipt(), lapse));
  }

  /** Restarts a claim's visibility timeout. */
  void extend(Event.Receipt receipt) {
    held.remove(receipt);
    held.put(receipt, loop.millis() + visibilityMillis);
    events.postpone(receipt, visibilityMillis, Completion.IGNORED);
  }

  void handBack(Event.Receipt receipt) {
    held.remove(receipt);
    events.handBack(receipt);
  }

  Mono<Void> acknowledge(Event.Receipt receipt) {
    return settle(receipt, done -> events.acknowledge(receipt, done));
  }

  Mono<Void> retryAfter(Event.Receipt receipt, long millis) {
    return settle(receipt, done -> events.postpone(receipt, millis, done));
  }

  Mono<Void> park(Event.Receipt receipt, String reason) {
    return settle(receipt, done -> events.park(receipt, reason, done));
  }

  private Mono<Void> settle(Event.Receipt receipt, Consumer<Completion> action) {
    return Mono.create(sink ->
        loop.execute(() -> {
          held.remove(receipt);
          action.accept(Completion.of(outcome -> sink.success(), sink::error));
        }));
  }

  boolean isEmpty() {
    return held.isEmpty();
  }

  void releaseAll() {
    held.keySet().forEach(receipt -> events.postpone(receipt, 0, Completion.IGNORED));
    held.clear();
  }
}
