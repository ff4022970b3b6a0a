package dev.rekindle.internal.loading;

import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reading;

/** Decides what an entry means to whoever read it. A pure function. */
record EntryJudge(Freshness freshness, Contents contents) {
  enum Verdict {
    /** Its value is the answer. */
    SERVE,
    /** Its value, which may be stale, is the answer, and is due for a refresh. */
    SERVE_AND_REFRESH,
    /** Its value is the answer, once its idle timeout has been restarted. */
    EXTEND_AND_SERVE,
    /** The answer is that the source has no value. */
    SERVE_ABSENT,
    /** Its deadline is too close to call from the bounds on Redis's clock. */
    READ_AGAIN,
    /** It is no answer, and somebody holds the lease. */
    AWAIT_LEASE,
    /** It is no answer. */
    LOAD,
    /** It cannot be decoded, and must not be replaced. */
    FAIL
  }

  /** What matters about the one who asks. */
  interface Asker {
    boolean hasLoader();

    /** Returns whether its load has failed, so that it looks only for a stale copy. */
    boolean hasFailed();

    /** Returns whether its load has passed the soft timeout. */
    boolean isSlow();

    /** Returns the stamp of an entry that is no answer to it, or zero. */
    long unusableStamp();

    /** Returns whether this empty result of a load is an answer to it. */
    boolean acceptsEmpty(Entry empty);
  }

  Verdict judge(Reading reading, Asker asker) {
    Entry entry = reading.entry();
    if (entry == null) {
      return Verdict.LOAD;
    }
    Verdict noAnswer = entry.leaseToken() == 0 ? Verdict.LOAD : Verdict.AWAIT_LEASE;
    long now = reading.now();
    boolean live = now < entry.deadline();
    return switch (entry.kind()) {
      case NONE, FOREIGN -> noAnswer;
      case ABSENT ->
          live && entry.stamp() != asker.unusableStamp() ? Verdict.SERVE_ABSENT : noAnswer;
      case EMPTY -> asker.acceptsEmpty(entry) ? Verdict.SERVE_ABSENT : noAnswer;
      case VALUE -> {
        if (entry.stamp() == asker.unusableStamp()) {
          yield live && !contents.isReplaceable() ? Verdict.FAIL : noAnswer;
        }
        if (live && now >= entry.extendAt()) {
          yield Verdict.EXTEND_AND_SERVE;
        }
        if (!asker.hasLoader()) {
          boolean close = reading.earliestNow() < entry.deadline();
          yield live ? Verdict.SERVE : close ? Verdict.READ_AGAIN : noAnswer;
        }
        if (now >= entry.deadline() + freshness.staleFor(asker.hasFailed(), asker.isSlow())) {
          yield noAnswer;
        }
        yield asker.hasFailed() || now < quietUntil(entry)
            ? Verdict.SERVE
            : Verdict.SERVE_AND_REFRESH;
      }
    };
  }

  /** Returns the time before which a read of this entry starts no refresh. */
  long quietUntil(Entry entry) {
    return entry.kind() == Entry.Kind.VALUE
        ? Math.max(freshness.refreshAt(entry.written(), entry.lifetime()), entry.guardedUntil())
        : entry.deadline();
  }

  /** Returns whether the entry could be served to the asker once its load is slow. */
  boolean servesWhenSlow(Reading reading, Asker asker) {
    Entry entry = reading.entry();
    return entry != null
        && entry.kind() == Entry.Kind.VALUE
        && entry.stamp() != asker.unusableStamp()
        && freshness.staleIfSlow() > 0
        && reading.now() < entry.deadline() + freshness.staleIfSlow();
  }
}
