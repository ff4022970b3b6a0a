package dev.rekindle.internal.expiry;

import dev.rekindle.internal.storage.DueSet.Member;
import dev.rekindle.internal.storage.DueSet.Peek;
import java.util.List;

/**
 * The members that the last look at a set found. They can be claimed as they come due, without
 * being listed first. It may be out of date, which a claim checks. Times are the agenda's, in
 * microseconds. For one thread only.
 */
final class Forecast {
  private static final long NEVER = Long.MAX_VALUE / 2;

  private final Peek peek;
  private final long madeAt;
  private final long freshFor;
  private int next;

  /** Creates one that can stand in for another look for a time. */
  Forecast(Peek peek, long now, long freshFor) {
    this.freshFor = freshFor;
    this.peek = peek;
    this.madeAt = now;
  }

  /** Returns how long until its next member is due, which is far off if it has none. */
  long untilDue(long now) {
    return next == peek.first().size()
        ? NEVER
        : Math.max(0, peek.first().get(next).untilDueMicros() - (now - madeAt));
  }

  /** Returns how long the set may go without another look. */
  long untilNews(long now) {
    return 1_000 * peek.untilNews() - (now - madeAt);
  }

  /** Returns whether its next member is due so soon that the set needs no look before. */
  boolean coversNextVisit(long now) {
    return now - madeAt + untilDue(now) <= freshFor;
  }

  /**
   * Removes the members that are due, and returns them. It returns none if others may be due too,
   * so that the set must be listed.
   */
  List<byte[]> takeDue(long now) {
    int from = next;
    while (untilDue(now) == 0) {
      next++;
    }
    return next == peek.first().size() && peek.more()
        ? List.of()
        : peek.first().subList(from, next).stream().map(Member::name).toList();
  }
}
