package dev.rekindle.faults;

import static java.util.stream.Collectors.groupingBy;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Follows each put on one key of the expiring cache to its end: replaced, removed or delivered. */
final class Delivery {
  static final String OWED = "entries that had to yield an event";
  static final String OWED_TO_GROUP = "entries that had to yield an event for the second group";

  private final Timeline timeline;
  private final Verdict verdict;
  private final String owed;
  private final List<Op> writes;
  private final Map<Integer, List<Op>> events;
  private final Map<Integer, List<Op>> removals;
  private final TreeMap<Long, Op> emptyReads = new TreeMap<>();

  Delivery(Timeline timeline, Verdict verdict, List<Op> key, Kind group) {
    this.owed = group == Kind.EVENT ? OWED : OWED_TO_GROUP;
    this.timeline = timeline;
    this.verdict = verdict;
    writes = key.stream().filter(Op::isWrite).toList();
    events = key.stream().filter(op -> op.kind() == group).collect(groupingBy(Op::value));
    removals =
        writes.stream()
            .filter(op -> op.kind() == Kind.REMOVE && op.ok())
            .collect(groupingBy(Op::value));
    key.stream()
        .filter(op -> op.isRead() && op.ok() && op.value() == Op.NONE)
        .forEach(read -> emptyReads.put(read.start(), read));
  }

  void check() {
    long earlierSettled = -1;
    for (int i = 0; i < writes.size(); i++) {
      Op write = writes.get(i);
      if (write.isPut()) {
        List<Op> later = writes.subList(i + 1, writes.size());
        long untouchedUntil = earlierSettled >= write.start() ? write.start() : firstRival(later);
        List<Op> delivered = events.getOrDefault(write.id(), List.of());
        List<Op> removed = removals.getOrDefault(write.id(), List.of());
        checkPresent(write, untouchedUntil, delivered);
        checkTaken(write, later, delivered, removed);
        checkDeliveries(write, delivered);
      }
      // A remove that answered says for itself what it took.
      if (write.kind() != Kind.REMOVE || !write.ok()) {
        earlierSettled = Math.max(earlierSettled, timeline.settled(write));
      }
    }
  }

  /** Returns when the first later write that may have taken the entry began. */
  private static long firstRival(List<Op> later) {
    return later.stream()
        .filter(write -> write.kind() != Kind.REMOVE || !write.ok())
        .mapToLong(Op::start)
        .findFirst()
        .orElse(Timeline.NEVER);
  }

  /** A confirmed entry is there until something takes it, and then is owed an event. */
  private void checkPresent(Op put, long untouchedUntil, List<Op> delivered) {
    if (!put.ok() || timeline.mayBeLost(put)) {
      return;
    }
    long liveUntil = Math.min(untouchedUntil, put.earliestDeadline() - timeline.clockError);
    for (Op remove : removals.getOrDefault(put.id(), List.of())) {
      liveUntil = Math.min(liveUntil, remove.start());
    }
    Map.Entry<Long, Op> empty = emptyReads.higherEntry(put.end());
    if (empty != null
        && empty.getValue().end() < liveUntil
        && !timeline.mayBeLost(empty.getValue())) {
      violation("a live entry was reported absent", put, empty.getValue());
    }
    boolean removed = removals.containsKey(put.id());
    if (!removed
        && untouchedUntil > Math.max(put.end(), put.latestDeadline()) + timeline.clockError) {
      verdict.count(owed);
      if (delivered.isEmpty()) {
        violation("an entry reached its deadline and no event came", put);
      }
    }
  }

  /** An entry that something took before its deadline goes nowhere else. */
  private void checkTaken(Op put, List<Op> later, List<Op> delivered, List<Op> removed) {
    List<Op> kept = removed.stream().filter(remove -> !timeline.mayBeLost(remove)).toList();
    if (kept.size() > 1) {
      violation("two removes got one entry", put, kept.get(0), kept.get(1));
    }
    if (delivered.isEmpty()) {
      return;
    }
    if (!kept.isEmpty()) {
      violation("a remove and an event both got one entry", put, kept.get(0), delivered.get(0));
    }
    long deadline = put.earliestDeadline() - timeline.clockError;
    later.stream()
        .takeWhile(write -> write.start() < deadline)
        .filter(
            write -> put.ok() && write.ok() && write.start() > put.end() && write.end() < deadline)
        .filter(write -> !timeline.mayBeLost(write))
        .findFirst()
        .ifPresent(write ->
            violation(
                "an event for an entry that was replaced in time", put, write, delivered.get(0)));
  }

  private void checkDeliveries(Op put, List<Op> delivered) {
    if (delivered.isEmpty()) {
      return;
    }
    Op last = delivered.get(delivered.size() - 1);
    // A primary that was being replaced can deliver an entry that its successor never had.
    if (delivered.stream().allMatch(event -> event.outcome() == Outcome.DECLINED)
        && !timeline.lossDuring(put.start(), delivered.get(0).start())) {
      violation("an event that was never acknowledged did not return", put, last);
    }
    // A failover can undo a claim or an acknowledgement, but no deadline.
    long visibility =
        timeline.lossDuring(put.start(), last.start()) ? 0 : Subject.VISIBILITY.toNanos();
    long secondClaim = put.earliestDeadline() + visibility - timeline.clockError;
    for (int i = 0; i < delivered.size(); i++) {
      Op event = delivered.get(i);
      verdict.count(i == 0 ? "events" : "events delivered again");
      if (event.start() < put.earliestDeadline() + i * visibility - timeline.clockError) {
        violation(
            i == 0 ? "an event came early" : "an event came again within the visibility timeout",
            put,
            delivered.get(0),
            event);
      }
      if (delivered.size() > 1 && event.ok() && event.end() < secondClaim) {
        violation("an acknowledged event came again", put, event, last);
      }
    }
    if (visibility > 0
        && delivered.stream().mapToLong(Op::detail).distinct().count() < delivered.size()) {
      violation("two consumers got the same attempt", put, delivered.get(0), last);
    }
  }

  private void violation(String what, Op... evidence) {
    verdict.violation(Promise.NO_LOST_EXPIRY, what, evidence);
  }
}
