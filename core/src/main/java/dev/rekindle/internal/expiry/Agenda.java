package dev.rekindle.internal.expiry;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.rekindle.internal.storage.DueSet;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/**
 * When each of a sweep's sorted sets needs its next visit. A known deadline sets an alarm. Polls
 * and pushes wait for a tick. Its own times are in microseconds. For the scheduler's one thread
 * only.
 */
final class Agenda {
  /** The time between two ticks. */
  static final long TICK_MICROS = 25_000;

  private static final long VISITING = Long.MAX_VALUE;

  /** Keeps a set that changes all the time from being looked at on every request. */
  private static final long PUSH_MICROS = 5_000;

  /** A wait ends this fraction early, for the drift between the clocks. */
  private static final long EARLY_FRACTION = 64;

  private static final long MILLI = 1_000;

  /** One set's place on the agenda. */
  static final class Slot {
    final DueSet set;

    /** Whether a member will be due at the next visit, so that it need not peek first. */
    boolean ripe;

    /** The members that the forecast has due at a ripe visit. Without any, it must list the set. */
    List<byte[]> due = List.of();

    /** Whether a deadline is near, so that its next look should read beyond the first member. */
    boolean looksAhead;

    private @Nullable Forecast forecast;
    private long visitAt = Long.MIN_VALUE;
    private long restsUntil = Long.MIN_VALUE;
    private boolean fedMeanwhile;
    private Disposable alarm = Disposables.disposed();

    private Slot(DueSet set) {
      this.set = set;
    }
  }

  private final Scheduler scheduler;
  private final Map<String, Slot> slots = new LinkedHashMap<>();
  private final Sinks.Many<Long> alarms = Sinks.unsafe().many().multicast().directBestEffort();
  private long restMillis;
  private long earliest = Long.MAX_VALUE;
  private boolean closed;

  Agenda(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  Flux<Long> alarms() {
    return alarms.asFlux();
  }

  /**
   * Adds the sets that are new, drops those that are gone, and assumes that the others have
   * changed.
   *
   * @param rest the least time between two visits that claim, so that entries come in batches
   */
  void review(List<DueSet> sets, long rest) {
    restMillis = rest;
    slots.keySet().retainAll(sets.stream().map(DueSet::redisKey).collect(Collectors.toSet()));
    slots.keySet().forEach(this::changed);
    sets.forEach(set -> slots.computeIfAbsent(set.redisKey(), _ -> new Slot(set)));
    earliest = Long.MIN_VALUE;
    ringIfDue();
  }

  boolean hasDueSets() {
    return earliest <= now();
  }

  void ringIfDue() {
    if (hasDueSets()) {
      var _ = alarms.tryEmitNext(0L);
    }
  }

  /** Returns the sets whose time has come. Each is off the agenda until it is planned again. */
  List<Slot> takeDueSets() {
    long now = now();
    List<Slot> due = new ArrayList<>();
    earliest = Long.MAX_VALUE;
    for (Slot slot : slots.values()) {
      if (slot.visitAt <= now) {
        slot.visitAt = VISITING;
        if (slot.ripe && slot.forecast != null) {
          // From the start of this millisecond, or each visit would push the next past its time.
          slot.restsUntil = (Math.floorDiv(now, MILLI) + restMillis) * MILLI;
          slot.due = slot.forecast.takeDue(now);
        }
        slot.alarm.dispose();
        due.add(slot);
      }
      earliest = Math.min(earliest, slot.visitAt);
    }
    return due;
  }

  /** Ends a visit with what its last look found. */
  void plan(Slot slot, DueSet.Peek peek) {
    Forecast forecast = new Forecast(peek, now(), TICK_MICROS);
    slot.forecast = forecast;
    plan(slot, forecast);
  }

  private void plan(Slot slot, Forecast forecast) {
    long now = now();
    long untilDue = forecast.untilDue(now);
    long untilNews = forecast.untilNews(now);
    if (slot.fedMeanwhile && untilDue > 0) {
      visitAfter(slot, 0, false, true);
    } else if (untilDue > untilNews) {
      visitAfter(slot, untilNews - earliness(untilNews), false, false);
    } else {
      long early = earliness(untilDue);
      long rest = Math.max(slot.restsUntil, now) - now;
      visitAfter(slot, Math.max(untilDue - early, rest), early == 0, true);
    }
  }

  private static long earliness(long wait) {
    return wait / EARLY_FRACTION / MILLI * MILLI;
  }

  /** Ends a visit without a look, and returns true, if an earlier one has found what is next. */
  boolean planFromForecast(Slot slot) {
    Forecast forecast = slot.forecast;
    if (forecast == null || !forecast.coversNextVisit(now())) {
      return false;
    }
    plan(slot, forecast);
    return true;
  }

  /** Ends a visit that failed. */
  void retryAfter(Slot slot, long millis) {
    visitAfter(slot, millis * MILLI, false, false);
  }

  /** Takes in a push. A look comes soon after every visit, so one that is at hand needs none. */
  void changed(String redisKey) {
    Slot slot = slots.get(redisKey);
    if (slot == null || slot.visitAt == VISITING) {
      return;
    }
    // An alarm that rings before the tick would come must stay, or its deadline would be late.
    long atHand = PUSH_MICROS + (slot.alarm.isDisposed() ? 0 : TICK_MICROS);
    if (slot.visitAt > now() + atHand) {
      boolean deadlineIsNear = slot.ripe;
      visitAfter(slot, PUSH_MICROS, false, false);
      slot.looksAhead = deadlineIsNear;
    }
  }

  /** Takes in that this instance has added to a set, for which no push may come. */
  void fed(String redisKey) {
    Slot slot = slots.get(redisKey);
    if (slot != null && slot.visitAt == VISITING) {
      slot.fedMeanwhile = true;
    } else if (slot != null && slot.visitAt > now()) {
      visitAfter(slot, 0, false, true);
    }
  }

  void close() {
    closed = true;
    slots.values().forEach(slot -> slot.alarm.dispose());
  }

  private void visitAfter(Slot slot, long micros, boolean ripe, boolean punctually) {
    slot.ripe = ripe;
    slot.looksAhead = punctually && (ripe || micros > 0);
    slot.forecast = ripe ? slot.forecast : null;
    slot.due = List.of();
    slot.fedMeanwhile = false;
    slot.visitAt = now() + micros;
    earliest = Math.min(earliest, slot.visitAt);
    slot.alarm.dispose();
    if (punctually && !closed) {
      slot.alarm =
          micros == 0
              ? scheduler.schedule(this::ringIfDue)
              : scheduler.schedule(this::ringIfDue, micros, MICROSECONDS);
    }
  }

  private long now() {
    return Math.floorDiv(scheduler.now(NANOSECONDS), 1_000);
  }
}
