package dev.rekindle.faults;

import static dev.rekindle.faults.Op.Kind.CLEAR;
import static dev.rekindle.faults.Op.Kind.EVENT;
import static dev.rekindle.faults.Op.Kind.GET;
import static dev.rekindle.faults.Op.Kind.GET_OR_LOAD;
import static dev.rekindle.faults.Op.Kind.INVALIDATE;
import static dev.rekindle.faults.Op.Kind.LOAD;
import static dev.rekindle.faults.Op.Kind.LOSS;
import static dev.rekindle.faults.Op.Kind.PUT;
import static dev.rekindle.faults.Op.Kind.REMOVE;
import static dev.rekindle.faults.Op.Kind.TROUBLE;
import static dev.rekindle.faults.Op.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each rule can fail, and each excuse is no wider than it should be. Times are in milliseconds. */
class CheckerTest {
  private static final int A = 0;
  private static final int B = 1;
  private static final long MS = 1_000_000;

  private final List<Op> ops = new ArrayList<>();
  private Subject subject = Subject.PLAIN;

  @Test
  void aSecondLoadNeedsAReason() {
    load(A, 10, 20);
    load(B, 15, 25);
    assertBroken(Promise.ONE_LOAD);

    done(INVALIDATE, A, 12, 13, NONE);
    assertKept();
  }

  @Test
  void onlyTwoFailuresThatItsCallerWaitedForExcuseALoadBesideAnother() {
    add(LOAD, A, 20, 30, Outcome.DECLINED, NONE, 19 * MS);
    load(A, 31, 60);
    add(LOAD, B, 32, 50, Outcome.OK, ops.size(), 5 * MS);
    assertBroken(Promise.ONE_LOAD);

    ops.clear();
    add(LOAD, A, 10, 18, Outcome.DECLINED, NONE, 9 * MS);
    add(LOAD, A, 20, 30, Outcome.DECLINED, NONE, 19 * MS);
    load(A, 31, 60);
    add(LOAD, B, 32, 50, Outcome.OK, ops.size(), 5 * MS);
    assertKept();

    load(B, 40, 55);
    assertBroken(Promise.ONE_LOAD);
  }

  @Test
  void onlyTheLoadingWorkersTroubleExcusesASecondLoad() {
    load(A, 10, 20);
    load(B, 100, 110);
    done(TROUBLE, 2, 0, 200, NONE);
    assertBroken(Promise.ONE_LOAD);

    done(TROUBLE, B, 90, 120, NONE);
    assertKept();
  }

  @Test
  void aFailedWriteExcusesALateSecondLoadOnlyWhileItsWorkerRepairsIt() {
    add(INVALIDATE, B, 10, 20, Outcome.UNKNOWN, NONE, 0);
    load(A, 6000, 6010);
    load(A, 6020, 6030);
    done(Kind.REPAIR, A, 15, 7000, NONE);
    done(Kind.REPAIR, B, 15, 3000, NONE);
    Subject failedIn = subject;
    subject = Subject.NEAR;
    done(Kind.REPAIR, B, 15, 7000, NONE);
    subject = failedIn;
    assertBroken(Promise.ONE_LOAD);

    done(Kind.REPAIR, B, 2990, 6015, NONE);
    assertKept();
  }

  @Test
  void anOvertakenLoadMayAnswerItsCallerButNobodyLater() {
    int load = load(A, 10, 30);
    done(GET_OR_LOAD, A, 9, 31, load);
    done(CLEAR, B, 15, 20, NONE);
    assertKept();

    done(GET, B, 40, 41, load);
    assertBroken(Promise.NO_STALE_WRITE_BACK);
  }

  @Test
  void aReplacedValueIsStaleUnlessRedisMayHaveLostTheWrite() {
    int old = put(A, 10, 11, 500);
    put(B, 20, 21, 500);
    done(GET, A, 30, 31, old);
    done(LOSS, Op.EVERY_WORKER, 22, 25, NONE);
    assertBroken(Promise.NO_STALE_READ);

    done(LOSS, Op.EVERY_WORKER, 19, 21, NONE);
    assertKept();
  }

  @Test
  void aFailedWriteBindsOnlyItsOwnWorker() {
    int old = put(A, 10, 11, 500);
    add(INVALIDATE, A, 20, 21, Outcome.UNKNOWN, NONE, 0);
    done(GET, B, 30, 31, old);
    assertKept();

    done(GET, A, 30, 31, old);
    assertBroken(Promise.NO_STALE_READ);
  }

  @Test
  void aNearCacheMayLagAnotherWorkersWriteByTwoSeconds() {
    subject = Subject.NEAR;
    int old = put(A, 10, 11, 5000);
    done(INVALIDATE, B, 20, 21, NONE);
    done(GET, A, 2000, 2001, old);
    assertKept();

    done(GET, A, 2030, 2031, old);
    assertBroken(Promise.NO_STALE_READ);
  }

  @Test
  void aValueEndsAtItsDeadline() {
    int value = put(A, 10, 11, 100);
    done(GET, B, 110, 500, value);
    assertKept();

    done(GET, B, 112, 113, value);
    assertBroken(Promise.EXACT_DEADLINES);
  }

  @Test
  void aValueMustComeFromSomewhere() {
    done(GET, A, 10, 11, 42);

    assertBroken(Promise.ANSWERS);
  }

  @Test
  void anEntryOwesAnEventEvenIfItIsRewrittenAfterItsDeadline() {
    int entry = expiringEntry();
    done(INVALIDATE, B, 120, 121, NONE);
    assertBroken(Promise.NO_LOST_EXPIRY);

    event(entry, 130, Outcome.OK, 1);
    assertKept();
  }

  @Test
  void anEventMustReturnUntilItIsAcknowledged() {
    int entry = expiringEntry();
    event(entry, 120, Outcome.DECLINED, 1);
    assertBroken(Promise.NO_LOST_EXPIRY);

    event(entry, 1130, Outcome.OK, 2);
    assertKept();
  }

  @Test
  void anEventMustNotComeEarly() {
    event(expiringEntry(), 105, Outcome.OK, 1);

    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  @Test
  void anEventHasOneHolderPerVisibilityTimeout() {
    int entry = expiringEntry();
    event(entry, 120, Outcome.DECLINED, 1);
    event(entry, 500, Outcome.UNKNOWN, 2);

    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  @Test
  void anAcknowledgedEventMustNotReturn() {
    int entry = expiringEntry();
    event(entry, 120, Outcome.OK, 1);
    event(entry, 1130, Outcome.OK, 2);

    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  @Test
  void aRemoveAndAnEventMustNotShareAnEntry() {
    int entry = expiringEntry();
    done(REMOVE, B, 109, 112, entry);
    assertKept();

    event(entry, 120, Outcome.OK, 1);
    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  @Test
  void anEntryReplacedInTimeYieldsNoEvent() {
    int entry = expiringEntry();
    done(INVALIDATE, B, 50, 51, NONE);
    assertKept();

    event(entry, 120, Outcome.OK, 1);
    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  @Test
  void aLiveEntryMustNotBeReportedAbsent() {
    event(expiringEntry(), 120, Outcome.OK, 1);
    done(REMOVE, B, 50, 51, NONE);

    assertBroken(Promise.NO_LOST_EXPIRY);
  }

  /** Its deadline is between 110 and 111. */
  @Test
  void aLeaseCanBeAsOldAsTheCancelledCallThatAskedForIt() {
    subject = Subject.NEAR;
    add(LOAD, A, 1900, 1901, Outcome.OK, ops.size(), 1000 * MS);
    add(LOAD, B, 2990, 2995, Outcome.OK, ops.size(), 1100 * MS);
    add(GET_OR_LOAD, B, 980, 985, Outcome.CANCELLED, NONE, 0);
    assertBroken(Promise.ONE_LOAD);

    add(GET_OR_LOAD, A, 980, 985, Outcome.CANCELLED, NONE, 0);
    assertKept();
  }

  @Test
  void aSessionsValueEndsInOneUpdateOrAnEvent() {
    int opened = openSession();
    assertBroken(Promise.NO_LOST_EXPIRY);

    event(add(Kind.UPDATE, A, 20, 21, Outcome.OK, opened, 0), 500, Outcome.OK, 1);
    add(Kind.UPDATE, B, 20, 22, Outcome.UNKNOWN, opened, 0);
    assertKept();

    event(add(Kind.UPDATE, B, 20, 22, Outcome.OK, opened, 0), 500, Outcome.OK, 1);
    assertBroken(Promise.ATOMIC_UPDATES);

    opened = openSession();
    event(opened, 500, Outcome.OK, 1);
    event(add(Kind.UPDATE, B, 600, 601, Outcome.OK, opened, 0), 1100, Outcome.OK, 1);
    assertBroken(Promise.ATOMIC_UPDATES);
  }

  @Test
  void aSessionLivesForItsIdleTimeoutAfterEachRead() {
    int opened = openSession();
    done(GET, B, 90, 95, opened);
    event(opened, 500, Outcome.OK, 1);
    assertKept();

    done(GET, B, 480, 485, NONE);
    assertBroken(Promise.IDLE_TIMEOUTS);

    ops.removeLast();
    done(GET, B, 110, 115, opened);
    assertBroken(Promise.IDLE_TIMEOUTS);
  }

  private int openSession() {
    subject = Subject.SESSIONS;
    ops.clear();
    return add(Kind.OPEN, A, 10, 11, Outcome.OK, 0, 0);
  }

  private int expiringEntry() {
    subject = Subject.EXPIRING;
    return put(A, 10, 11, 100);
  }

  private void event(int entry, long time, Outcome outcome, int attempt) {
    add(EVENT, B, time, time + 1, outcome, entry, attempt);
  }

  private int put(int worker, long start, long end, long ttl) {
    return add(PUT, worker, start, end, Outcome.OK, NONE, ttl * MS);
  }

  private int load(int worker, long start, long end) {
    return add(LOAD, worker, start, end, Outcome.OK, ops.size(), (start - 1) * MS);
  }

  private void done(Kind kind, int worker, long start, long end, int value) {
    add(kind, worker, start, end, Outcome.OK, value, 0);
  }

  private int add(
      Kind kind, int worker, long start, long end, Outcome outcome, int value, long detail) {
    ops.add(
        new Op(ops.size(), kind, worker, subject, 7, start * MS, end * MS, outcome, value, detail));
    return ops.size() - 1;
  }

  private void assertKept() {
    assertBroken();
  }

  private void assertBroken(Promise... promises) {
    Verdict verdict = new Verdict();
    Checker.check(new Timeline(ops, 0), verdict);
    assertThat(verdict.broken()).as("%s", verdict).containsExactly(promises);
  }
}
