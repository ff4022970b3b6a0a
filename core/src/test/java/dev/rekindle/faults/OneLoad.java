package dev.rekindle.faults;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every load of a key needs a reason why the one before it did not do. */
record OneLoad(Timeline timeline, Verdict verdict) {
  static final String JUDGED = "loads judged for having a reason";

  private static final int SUSPECTS = 10;
  private static final long COMMAND_TIMEOUT = Duration.ofSeconds(1).toNanos();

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
    List<Op> cancelled =
        key.stream().filter(op -> op.isRead() && op.outcome() == Outcome.CANCELLED).toList();
    Op previous = null;
    List<Op> failed = new ArrayList<>();
    for (Op load : key) {
      if (load.kind() == Kind.LOAD) {
        verdict.count("loads");
        if (!followsTwoFailures(load, failed)) {
          if (previous != null) {
            check(previous, load, key, interference, cancelled);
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

  /**
   * A request for a lease cannot be taken back. So a load can get the lease that a caller asked for
   * who then left, unless the answer took longer than the command timeout.
   */
  private static long leaseAskedFor(Op load, List<Op> cancelled) {
    long subscribed = load.detail();
    return cancelled.stream()
        .filter(read -> read.worker() == load.worker() && read.start() < subscribed)
        .filter(read -> read.end() > subscribed - COMMAND_TIMEOUT)
        .mapToLong(Op::start)
        .max()
        .orElse(subscribed);
  }

  private void check(Op first, Op second, List<Op> key, Periods interference, List<Op> cancelled) {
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
    boolean leaseMayBeLost =
        to + timeline.clockError
            >= Math.min(from, leaseAskedFor(first, cancelled)) + Subject.LEASE.toNanos();
    if (to < needless && !leaseMayBeLost && !interference.overlaps(from, to)) {
      verdict.violation(
          Promise.ONE_LOAD,
          "a second load without a reason",
          Stream.concat(Stream.of(first, second), suspects(key, to).stream()).toArray(Op[]::new));
    }
  }

  /** Returns the key's last writes and failed reads, to show what the check may have overlooked. */
  private static List<Op> suspects(List<Op> key, long before) {
    return key.reversed().stream()
        .filter(op -> op.start() < before && (op.isWrite() || (op.isRead() && !op.ok())))
        .limit(SUSPECTS)
        .toList();
  }
}
