package dev.rekindle.faults;

import static java.util.Comparator.comparingLong;

import dev.rekindle.faults.Op.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A history, arranged for the checks, and the only place that knows what a fault excuses. */
final class Timeline {
  /** Later than everything, with room to add to it. */
  static final long NEVER = Long.MAX_VALUE / 4;

  /** How long after trouble has ended a command from then, or its retry, may still arrive. */
  private static final long AFTERMATH = Duration.ofSeconds(2).toNanos();

  /** How far Redis's clock may be from the history's. */
  final long clockError;

  final List<Op> ops;

  private final Op[] byId;
  private final Map<Key, List<Op>> byKey = new HashMap<>();
  private final Map<Integer, Periods> trouble = new HashMap<>();
  private final Map<Repairer, Periods> repairs = new HashMap<>();
  private final Map<Integer, Op> deaths = new HashMap<>();
  private final Periods losses = new Periods();

  private record Key(Subject subject, int key) {}

  private record Repairer(int worker, Subject subject) {}

  Timeline(List<Op> ops, long clockError) {
    this.ops = ops;
    this.clockError = clockError;
    byId = new Op[ops.stream().mapToInt(Op::id).max().orElse(0) + 1];
    for (Op op : ops) {
      byId[op.id()] = op;
      switch (op.kind()) {
        case LOSS -> losses.add(op.start(), op.end());
        case DEATH -> deaths.put(op.worker(), op);
        case TROUBLE -> troubleOf(op.worker()).add(op.start(), op.ok() ? op.end() : op.start());
        case REPAIR -> repairsOf(op).add(op.start(), op.ok() ? op.end() : op.start());
        case CLEAR, INVALIDATE_TAG ->
            IntStream.range(0, op.subject().keys).filter(op::touches).forEach(key -> file(op, key));
        default -> file(op, op.key());
      }
    }
    byKey.values().forEach(list -> list.sort(comparingLong(Op::start)));
  }

  /** Returns, for each key of each cache, everything that touched it in order of start. */
  Collection<List<Op>> keys() {
    return byKey.values();
  }

  /** Returns the load or put that made the value which a read or event got, or null. */
  Op originOf(Op reader) {
    int id = reader.value();
    Op origin = id >= 0 && id < byId.length ? byId[id] : null;
    boolean fits =
        origin != null
            && origin.makesAValue()
            && origin.subject() == reader.subject()
            && origin.key() == reader.key()
            && origin.start() <= reader.end();
    return fits ? origin : null;
  }

  /** Returns the time after which an operation can have no further effect on Redis. */
  long settled(Op op) {
    if (op.ok()) {
      return op.end();
    }
    long end = op.outcome() == Outcome.UNFINISHED ? death(op.worker()) : op.end();
    long calm = troubleOf(Op.EVERY_WORKER).endOf(troubleOf(op.worker()).endOf(end));
    // On a slow machine, a repair can take many seconds without any sign of trouble.
    long repaired = op.subject().hasEvents() ? end : repairsOf(op).endOf(end);
    return Math.max(troubleOf(op.worker()).endOf(calm), repaired) + AFTERMATH;
  }

  /** Whether a worker may have been without Redis, or dead, at some time in an interval. */
  boolean troubled(int worker, long start, long end) {
    return troubleOf(worker).overlaps(start, end)
        || troubleOf(Op.EVERY_WORKER).overlaps(start, end)
        || (deaths.containsKey(worker) && lastLookBeforeDeath(worker) <= end);
  }

  boolean mayBeLost(Op op) {
    return lossDuring(op.start(), op.end());
  }

  boolean lossDuring(long start, long end) {
    return losses.overlaps(start, end);
  }

  /** A worker reports trouble a moment after it began, unless it is killed first. */
  private long lastLookBeforeDeath(int worker) {
    return deaths.get(worker).start() - AFTERMATH / 2;
  }

  private long death(int worker) {
    return deaths.containsKey(worker) ? deaths.get(worker).end() : NEVER;
  }

  private Periods troubleOf(int worker) {
    return trouble.computeIfAbsent(worker, _ -> new Periods());
  }

  private Periods repairsOf(Op op) {
    return repairs.computeIfAbsent(new Repairer(op.worker(), op.subject()), _ -> new Periods());
  }

  private void file(Op op, int key) {
    byKey.computeIfAbsent(new Key(op.subject(), key), _ -> new ArrayList<>()).add(op);
  }
}
