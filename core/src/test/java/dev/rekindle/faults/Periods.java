package dev.rekindle.faults;

import java.util.Map;
import java.util.TreeMap;

/** A union of closed intervals of time. */
final class Periods {
  /** Disjoint intervals: the end by the start. */
  private final TreeMap<Long, Long> intervals = new TreeMap<>();

  void add(long start, long end) {
    long from = start;
    long to = end;
    for (var met = intervals.floorEntry(to);
        met != null && met.getValue() >= from;
        met = intervals.floorEntry(to)) {
      from = Math.min(from, met.getKey());
      to = Math.max(to, met.getValue());
      intervals.remove(met.getKey());
    }
    intervals.put(from, to);
  }

  boolean overlaps(long start, long end) {
    Map.Entry<Long, Long> last = intervals.floorEntry(end);
    return last != null && last.getValue() >= start;
  }

  /** Returns the end of the interval that holds a time, or the time itself. */
  long endOf(long time) {
    Map.Entry<Long, Long> last = intervals.floorEntry(time);
    return last == null ? time : Math.max(time, last.getValue());
  }
}
