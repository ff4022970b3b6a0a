package dev.rekindle.expiry;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an expiring cache should hold, on a clock of whole minutes. Every written value is unique,
 * so it names its event.
 */
final class ExpiryModel {
  record Entry(String value, long deadline) {}

  record Event(String key, int attempts, long visibleAt) {}

  private final Map<String, Entry> live = new HashMap<>();
  private final Map<String, Event> events = new HashMap<>();
  private long now;

  void advance(long minutes) {
    now += minutes;
    new ArrayList<>(live.keySet()).forEach(this::retireIfDue);
  }

  private void retireIfDue(String key) {
    if (live.get(key).deadline() <= now) {
      events.put(live.remove(key).value(), new Event(key, 0, now));
    }
  }

  @Nullable String get(String key) {
    return live.containsKey(key) ? live.get(key).value() : null;
  }

  long remaining(String key) {
    return live.get(key).deadline() - now;
  }

  void put(String key, String value, long minutes) {
    live.put(key, new Entry(value, now + minutes));
    retireIfDue(key);
  }

  boolean putIfAbsent(String key, String value, long minutes) {
    return live.putIfAbsent(key, new Entry(value, now + minutes)) == null;
  }

  boolean expire(String key, long minutes) {
    return live.computeIfPresent(key, (k, old) -> new Entry(old.value(), now + minutes)) != null;
  }

  @Nullable String remove(String key) {
    String value = get(key);
    live.remove(key);
    return value;
  }

  void clear() {
    live.clear();
  }

  /** Returns the values of the events that a consumer may get now. */
  List<String> backlog() {
    return events.keySet().stream().filter(value -> events.get(value).visibleAt() <= now).toList();
  }

  int pending() {
    return events.size() - backlog().size();
  }

  Event claim(String value, long visibilityMinutes) {
    return events.compute(
        value, (v, event) -> new Event(event.key(), event.attempts() + 1, now + visibilityMinutes));
  }

  void ack(String value) {
    events.remove(value);
  }
}
