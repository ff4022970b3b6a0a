package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.Entry;
import org.jspecify.annotations.Nullable;

/** What one load has seen of other instances' loads, over all its phases. For the loop only. */
final class LeaseHistory implements EntryJudge.Asker {
  /**
   * One failure can be chance, so one instance tries again for all. After a second, they would only
   * queue up to fail one after another.
   */
  private static final int FAILURES_WAITED_OUT = 2;

  /**
   * The stamp of a live entry that is no answer: it is unreadable, due for a refresh, or the empty
   * result of a load from before the one that is waited for.
   */
  long unusableStamp;

  /** Whether any empty result but the unusable one is from after this load began. */
  boolean waited;

  int polls;
  @Nullable Long giveUpAt;

  /** The loop's sequence number when {@link #giveUpAt} was set. */
  long waitingSince;

  private long lastLease;
  private int failures;

  void sawLease(Entry entry) {
    if (!waited && entry.kind() == Entry.Kind.EMPTY) {
      unusableStamp = entry.stamp();
    }
    waited = true;
    if (entry.leaseToken() != lastLease) {
      failures += lastLease != 0 && entry.followsFailure() ? 1 : 0;
      lastLease = entry.leaseToken();
    }
  }

  boolean othersKeepFailing() {
    return failures >= FAILURES_WAITED_OUT;
  }

  @Override
  public boolean hasLoader() {
    return false; // So that only a live value is an answer.
  }

  @Override
  public boolean hasFailed() {
    return false;
  }

  @Override
  public boolean isSlow() {
    return false;
  }

  @Override
  public long unusableStamp() {
    return unusableStamp;
  }

  @Override
  public boolean acceptsEmpty(Entry empty) {
    return waited && empty.stamp() != unusableStamp;
  }
}
