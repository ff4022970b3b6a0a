package dev.rekindle.faults;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.util.List;

/**
 * Judges a history. Every rule needs an order that the history proves, such as "ended before the
 * other began", so a slow machine cannot cause a violation.
 */
final class Checker {
  private Checker() {}

  static void check(Timeline timeline, Verdict verdict) {
    timeline.ops.forEach(op -> checkAnswer(op, timeline, verdict));
    List<Kind> groups =
        timeline.ops.stream().anyMatch(op -> op.kind() == Kind.GROUP_EVENT)
            ? List.of(Kind.EVENT, Kind.GROUP_EVENT)
            : List.of(Kind.EVENT);
    for (List<Op> key : timeline.keys()) {
      if (key.get(0).subject() == Subject.SESSIONS) {
        new Sessions(timeline, verdict).check(key);
        continue;
      }
      // An invalidation of any tag voids the loads of an instance without tags.
      if (key.get(0).subject() != Subject.MIXED) {
        new OneLoad(timeline, verdict).check(key);
      }
      new Freshness(timeline, verdict).check(key);
      if (key.get(0).subject() == Subject.EXPIRING) {
        groups.forEach(group -> new Delivery(timeline, verdict, key, group).check());
      }
    }
  }

  private static void checkAnswer(Op op, Timeline timeline, Verdict verdict) {
    if (op.isCall()) {
      verdict.count(Verdict.OPERATIONS);
    }
    if (op.isCall() && op.outcome() == Outcome.UNKNOWN) {
      verdict.count("operations that failed for want of Redis");
      if (!op.isWrite() && !op.subject().hasEvents()) {
        verdict.violation(Promise.ANSWERS, "a read failed instead of falling back", op);
      }
    }
    if (op.outcome() == Outcome.UNEXPECTED_ERROR) {
      verdict.violation(Promise.ANSWERS, "an undocumented error", op);
    }
    boolean got = op.value() != Op.NONE && ((op.isRead() && op.ok()) || op.isEvent());
    if (got && timeline.originOf(op) == null) {
      verdict.violation(Promise.ANSWERS, "a value that nobody wrote to this key", op);
    }
  }
}
