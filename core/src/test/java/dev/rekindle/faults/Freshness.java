package dev.rekindle.faults;

import static java.util.Comparator.comparingLong;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** No read of a key returns a value that a write had replaced, or whose deadline had passed. */
final class Freshness {
  static final String JUDGED = "reads judged against an earlier write";

  private final Timeline timeline;
  private final Verdict verdict;

  /** Confirmed writes, which bind every worker. */
  private final Writes confirmed = new Writes();

  /** A worker's own writes bind it at once, and on an ordinary cache even if they failed. */
  private final Map<Integer, Writes> ownConfirmed = new HashMap<>();

  private final Map<Integer, Writes> ownFailed = new HashMap<>();
  private final TreeMap<Long, Op> emptyLoads = new TreeMap<>();

  /** By when each load was stored at the latest: when another worker first had its value. */
  private final Map<Integer, Long> storedBy = new HashMap<>();

  Freshness(Timeline timeline, Verdict verdict) {
    this.timeline = timeline;
    this.verdict = verdict;
  }

  void check(List<Op> key) {
    key.stream().sorted(comparingLong(Op::end)).forEach(this::index);
    for (Op read : key) {
      if (!read.isRead() || !read.ok()) {
        continue;
      }
      Op origin = timeline.originOf(read);
      if (origin != null) {
        checkOrder(read, origin);
        checkDeadline(read, origin);
      } else if (read.kind() == Kind.GET_OR_LOAD && read.value() == Op.NONE) {
        checkAbsence(read);
      }
    }
  }

  private void index(Op op) {
    if (op.isWrite() && !timeline.mayBeLost(op)) {
      if (op.ok()) {
        confirmed.add(op);
        writes(ownConfirmed, op).add(op);
      } else if (op.outcome() == Outcome.UNKNOWN && op.subject() != Subject.EXPIRING) {
        writes(ownFailed, op).add(op);
      }
    }
    if (op.kind() == Kind.LOAD && op.ok() && op.value() == Op.NONE) {
      emptyLoads.put(op.start(), op);
    }
    Op origin = op.isRead() && op.ok() ? timeline.originOf(op) : null;
    if (origin != null && origin.worker() != op.worker()) {
      storedBy.putIfAbsent(origin.id(), op.end());
    }
  }

  /** An empty answer does not say which load it is from, so it is given the most recent one. */
  private void checkAbsence(Op read) {
    Map.Entry<Long, Op> latest = emptyLoads.floorEntry(read.end());
    if (latest == null) {
      verdict.violation(Promise.ANSWERS, "an empty answer that no loader gave", read);
    } else {
      checkOrder(read, latest.getValue());
    }
  }

  private void checkOrder(Op read, Op origin) {
    Op write =
        later(
            confirmed.newestEndedBefore(read.start() - read.subject().lagNanos()),
            writes(ownConfirmed, read).newestEndedBefore(read.start()));
    Op failed = writes(ownFailed, read).newestEndedBefore(read.start());
    // The invalidation that follows a failed write can itself be lost in a failover.
    if (failed != null && !timeline.lossDuring(failed.start(), read.end())) {
      write = later(write, failed);
    }
    if (write == null) {
      return;
    }
    verdict.count(JUDGED);
    boolean load = origin.copiesTheSource();
    long inPlace = load ? origin.start() : origin.ok() ? origin.end() : Timeline.NEVER;
    if (inPlace < write.start()) {
      // Only through Redis can a load reach another worker.
      boolean writtenBack =
          load && write.start() < origin.end() && origin.worker() != read.worker();
      Promise ordinary = writtenBack ? Promise.NO_STALE_WRITE_BACK : Promise.NO_STALE_READ;
      verdict.violation(
          origin.kind() == Kind.WRITE_THROUGH ? Promise.SOURCE_ORDER : ordinary,
          "a value from before a write was read after it",
          origin,
          write,
          read);
    }
  }

  private void checkDeadline(Op read, Op origin) {
    long deadline =
        origin.isPut()
            ? origin.latestDeadline()
            : storedBy.getOrDefault(origin.id(), Timeline.NEVER) + origin.subject().ttl().toNanos();
    long stale = read.kind() == Kind.GET_OR_LOAD ? read.subject().staleNanos() : 0;
    if (read.start() > deadline + stale + timeline.clockError) {
      verdict.violation(
          Promise.EXACT_DEADLINES, "a value was read past its deadline", origin, read);
    }
  }

  private static Writes writes(Map<Integer, Writes> byWorker, Op op) {
    return byWorker.computeIfAbsent(op.worker(), worker -> new Writes());
  }

  private static Op later(Op one, Op other) {
    return one == null || (other != null && other.start() > one.start()) ? other : one;
  }

  /** Writes, added in order of their end. */
  private static final class Writes {
    private final TreeMap<Long, Op> newestByEnd = new TreeMap<>();

    void add(Op write) {
      newestByEnd.put(write.end(), later(newestEndedBefore(Long.MAX_VALUE), write));
    }

    /** Of the writes that ended before a time, returns the one that started last, or null. */
    Op newestEndedBefore(long time) {
      Map.Entry<Long, Op> entry = newestByEnd.lowerEntry(time);
      return entry == null ? null : entry.getValue();
    }
  }
}
