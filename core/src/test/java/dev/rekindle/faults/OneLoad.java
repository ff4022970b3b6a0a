package dev.rekindle.faults;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.util.ArrayList;
import java.util.List;

/** Every load of a key needs a reason why the one before it did not do. */
record OneLoad(Timeline timeline, Verdict verdict) {
  static final String JUDGED = "loads judged for having a reason";

  void check(List<Op> key) {
    Periods interference = new Periods();
    for (Op op : key) {
      if (op.isWrite()) {
        interference.add(op.start(), timeline.settled(op));
      } else if (op.isRead() && !op.ok() && op.outcome() != Outcome.UNFINISHED) {
        // The last caller to leave frees the lease, and a getAll that fails leaves all its keys.
        interference.add(op.start(), op.end());
      }
    }
    Op previous = null;
    List<Op> failed = new ArrayList<>();
    for (Op load : key) {
      if (load.kind() == Kind.LOAD) {
        verdict.count("loads");
        if (!followsTwoFailures(load, failed)) {
          if (previous != null) {
            check(previous, load, interference);
          }
          previous = load;
        }
        if (load.outcome() == Outcome.DECLINED) {
          failed.add(load);
        }
      }
    }
  }

  /** Returns whether its caller waited for two loads that failed, and so waits for no third. */
  private static boolean followsTwoFailures(Op load, List<Op> failed) {
    long subscribed = load.detail();
    // A loader ends before its lease is released, so the first can have ended a little earlier.
    List<Op> waitedFor =
        failed.reversed().stream()
            .takeWhile(op -> op.end() > subscribed - Subject.LEASE.toNanos())
            .filter(op -> op.end() <= load.start())
            .toList();
    return waitedFor.size() >= 2 && waitedFor.getFirst().end() > subscribed;
  }

  private void check(Op first, Op second, Periods interference) {
    // Each lease was taken at some time between its caller's subscription and its loader's start.
    long from = Math.min(first.detail(), second.detail());
    long to = second.start();
    if (timeline.troubled(first.worker(), from, to)
        || timeline.troubled(second.worker(), from, to)) {
      return;
    }
    verdict.count(JUDGED);
    long needless =
        first.value() == Op.NONE
            ? first.end()
            : first.end() + first.subject().freshNanos() - timeline.clockError;
    boolean leaseMayBeLost = to + timeline.clockError >= from + Subject.LEASE.toNanos();
    if (to < needless && !leaseMayBeLost && !interference.overlaps(from, to)) {
      verdict.violation(Promise.ONE_LOAD, "a second load without a reason", first, second);
    }
  }
}
