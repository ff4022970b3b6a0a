package dev.rekindle.internal.expiry;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.storage.Events;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The events that a group's streams have claimed, so that closing can let go of them. An event is
 * forgotten once it is settled, or its visibility timeout has passed. For the loop only.
 */
final class HeldEvents {
  private final Loop loop;
  private final Events events;
  private final long visibilityMillis;

  /** When each claim lapses, earliest first. */
  private final Map<Event.Receipt, Long> held = new LinkedHashMap<>();

  /** The same for those that were extended, in no order. */
  private final Map<Event.Receipt, Long> extended = new LinkedHashMap<>();

  private long prunedAt;

  HeldEvents(Loop loop, Events events, long visibilityMillis) {
    this.loop = loop;
    this.events = events;
    this.visibilityMillis = visibilityMillis;
    this.prunedAt = loop.millis();
  }

  void hold(List<Event> claimed) {
    long now = loop.millis();
    for (Iterator<Long> lapses = held.values().iterator();
        lapses.hasNext() && lapses.next() < now; ) {
      lapses.remove();
    }
    if (now - prunedAt > visibilityMillis) {
      prunedAt = now;
      extended.values().removeIf(lapse -> lapse < now);
    }
    Long lapse = now + visibilityMillis;
    claimed.forEach(event -> held.put(event.receipt(), lapse));
  }

  void extend(Event.Receipt receipt, long millis) {
    if (held.containsKey(receipt) || extended.containsKey(receipt)) {
      extended.merge(receipt, loop.millis() + millis, Math::max);
    }
  }

  void forget(Event.Receipt receipt) {
    held.remove(receipt);
    if (!extended.isEmpty()) {
      extended.remove(receipt);
    }
  }

  void releaseAll() {
    held.putAll(extended);
    held.keySet().forEach(receipt -> events.retry(receipt, 0, Completion.IGNORED));
    held.clear();
    extended.clear();
  }
}
