package dev.rekindle.faults;

import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.faults.Op.Kind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Follows the values of one key of {@link Subject#SESSIONS}. Nothing removes them, so each is
 * replaced by one update, or expires once it has been idle.
 */
record Sessions(Timeline timeline, Verdict verdict) {
  static final String UPDATES = "values that an update replaced";
  static final String EXPIRIES = "values that expired as idle";

  private static final long IDLE = Subject.SESSIONS.ttl().toNanos();

  void check(List<Op> key) {
    Map<Integer, List<Op>> byValue = key.stream().collect(groupingBy(Op::value));
    TreeMap<Long, Op> absences = new TreeMap<>();
    key.stream().filter(Sessions::foundNothing).forEach(op -> absences.put(op.start(), op));
    for (Op write : key) {
      if (write.isWrite() && write.ok() && write.value() != Op.NONE) {
        List<Op> later = byValue.getOrDefault(write.id(), List.of());
        List<Op> events = later.stream().filter(op -> op.kind() == Kind.EVENT).toList();
        checkEnd(write, later.stream().filter(op -> op.kind() == Kind.UPDATE).toList(), events);
        checkUse(write, write, events, absences);
        later.stream()
            .filter(op -> op.isRead() && op.ok())
            .forEach(read -> checkUse(write, read, events, absences));
      }
    }
  }

  private static boolean foundNothing(Op op) {
    return op.isCall() && op.ok() && (op.kind() == Kind.OPEN) == (op.value() != Op.NONE);
  }

  private void checkEnd(Op write, List<Op> updates, List<Op> events) {
    if (updates.isEmpty() && events.isEmpty() && !timeline.mayBeLost(write)) {
      verdict.violation(
          Promise.NO_LOST_EXPIRY, "a value was neither replaced nor delivered", write);
    }
    List<Op> applied = updates.stream().filter(op -> op.ok() && !timeline.mayBeLost(op)).toList();
    if (applied.size() > 1) {
      verdict.violation(
          Promise.ATOMIC_UPDATES,
          "two updates replaced one value",
          write,
          applied.get(0),
          applied.get(1));
    }
    if (!applied.isEmpty()) {
      verdict.count(UPDATES);
    }
    if (!events.isEmpty()) {
      verdict.count(EXPIRIES);
      if (!applied.isEmpty() && !timeline.lossDuring(write.start(), events.getFirst().start())) {
        verdict.violation(
            Promise.ATOMIC_UPDATES,
            "an update and an event both got one value",
            write,
            applied.getFirst(),
            events.getFirst());
      }
    }
  }

  private void checkUse(Op write, Op use, List<Op> events, TreeMap<Long, Op> absences) {
    long liveUntil = use.start() + IDLE - timeline.clockError;
    if (!events.isEmpty()
        && events.getFirst().start() < liveUntil
        && !timeline.lossDuring(write.start(), Math.max(use.end(), events.getFirst().start()))) {
      verdict.violation(
          Promise.IDLE_TIMEOUTS, "an event came early", write, use, events.getFirst());
    }
    Map.Entry<Long, Op> absence = absences.higherEntry(use.end());
    if (absence != null
        && absence.getValue().end() < liveUntil
        && !timeline.lossDuring(write.start(), absence.getValue().end())) {
      verdict.violation(
          Promise.IDLE_TIMEOUTS,
          "an entry was gone before it was idle",
          write,
          use,
          absence.getValue());
    }
  }
}
