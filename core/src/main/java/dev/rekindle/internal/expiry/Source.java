package dev.rekindle.internal.expiry;

import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.Key;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sweep's dealings with one sorted set. For the loop only.
 *
 * <pre>
 * asleep --> peek --nothing is due--> asleep, until the earliest score, the next poll or a push
 *             ^  `--> list candidates --> claim them as demand allows --.
 *             `---------------------------------------------------------'
 * </pre>
 *
 * <p>Every cycle ends in a peek, so a push can be ignored unless the source is asleep.
 */
final class Source {
  /** Lists grow while they are used up, which shows a backlog that no other instance is taking. */
  private static final int FEWEST_CANDIDATES = 512;

  private static final int MOST_CANDIDATES = 4096;

  /**
   * A third of {@code flatMap}'s default demand: one page in Redis, one decoded, one acknowledged.
   */
  private static final int CLAIM_SIZE = 86;

  private static final long RETRY_MILLIS = 100;

  /** Keeps a set that changes all the time from being looked at on every request. */
  private static final long PUSH_MILLIS = 5;

  /** The safety net under pushes. */
  private static final long WATCHED_SLEEP_MILLIS = 30_000;

  /** Bounds the harm of a step in Redis's clock. */
  private static final long LONGEST_SLEEP_MILLIS = 600_000;

  private static final long AWAKE = Long.MAX_VALUE;

  private final Sweep sweep;
  private final DueSet set;
  private final ArrayDeque<byte[]> candidates = new ArrayDeque<>();
  private long wakeAt = Long.MIN_VALUE;
  private int listSize = FEWEST_CANDIDATES;
  private int claimsInFlight;
  private boolean troubled;

  Source(Sweep sweep, DueSet set) {
    this.sweep = sweep;
    this.set = set;
  }

  void changed() {
    if (wakeAt != AWAKE && wakeAt > sweep.router.loop().millis() + PUSH_MILLIS) {
      sleep(PUSH_MILLIS);
    }
  }

  /** Stands in for the push, where there are none. */
  void retryPlanned(Key key) {
    if (set.holdsRetriesOf(key)) {
      changed();
    }
  }

  void wakeIfDue(long now) {
    if (now >= wakeAt) {
      wakeAt = AWAKE;
      peek();
    } else {
      sweep.wakeBy(wakeAt);
    }
  }

  private void sleep(long millis) {
    wakeAt = sweep.router.loop().millis() + millis;
    sweep.wakeBy(wakeAt);
  }

  private void peek() {
    set.peek().doOnNext(peek -> sweep.check(peek.session())).subscribe(this::peeked, this::failed);
  }

  private void peeked(DueSet.Peek peek) {
    long untilDue = peek.earliest() - peek.session().now();
    if (untilDue <= 0 && !sweep.isStopped()) {
      set.candidates(listSize).subscribe(this::listed, this::failed);
      return;
    }
    long untilNews =
        peek.watched() ? WATCHED_SLEEP_MILLIS : Math.min(set.pollMillis(), LONGEST_SLEEP_MILLIS);
    long millis = Math.min(untilDue, untilNews);
    // A little early, for the drift between the clocks and the time that the peek took.
    sleep(millis - millis / 64);
  }

  private void listed(List<byte[]> members) {
    listSize =
        members.size() < listSize ? FEWEST_CANDIDATES : Math.min(2 * listSize, MOST_CANDIDATES);
    candidates.addAll(members);
    carryOn();
    sweep.advance();
  }

  /**
   * Claims a page. Redis answers the claims that it has all at once, and then idles until their
   * events are acknowledged, so a second one is sent only if there is demand for more after it.
   */
  void claim(long unmetDemand) {
    if (claimsInFlight > 0 && unmetDemand < 3 * CLAIM_SIZE) {
      return;
    }
    List<byte[]> page = new ArrayList<>();
    while (page.size() < Math.min(CLAIM_SIZE, unmetDemand) && !candidates.isEmpty()) {
      page.add(candidates.remove());
    }
    if (page.isEmpty()) {
      return;
    }
    claimsInFlight++;
    sweep.claimStarted(page.size());
    carryOn();
    set.claim(page, sweep.visibilityMillis)
        .subscribe(
            claimed -> claimEnded(page, claimed),
            failure -> {
              troubled = true;
              claimEnded(page, null);
              sweep.failed(failure);
            });
  }

  private void claimEnded(List<byte[]> page, DueSet.@Nullable Claimed claimed) {
    claimsInFlight--;
    if (claimed == null || (set.yieldsEvents() && claimed.events().isEmpty())) {
      // Another instance is ahead in the same list, or Redis is down.
      candidates.clear();
      listSize = FEWEST_CANDIDATES;
    } else {
      for (int i = page.size() - 1; i >= claimed.examined(); i--) {
        candidates.addFirst(page.get(i));
      }
    }
    carryOn();
    sweep.claimEnded(page.size(), claimed);
  }

  private void carryOn() {
    if (!candidates.isEmpty()) {
      sweep.hasCandidates(this);
    } else if (claimsInFlight == 0) {
      sleep(troubled ? RETRY_MILLIS : 0);
      troubled = false;
    }
  }

  private void failed(Throwable failure) {
    sleep(RETRY_MILLIS);
    sweep.failed(failure);
  }
}
