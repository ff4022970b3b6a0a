package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.Backoff;
import java.nio.ByteBuffer;

/** The lease protocol's four scripts. For the loop only. */
public final class Leases {
  /** The code of an acquisition whose key still holds the entry to be replaced. */
  public static final int OVER_SAME_ENTRY = 2;

  /** Why a lease is wanted, which decides what stands in its way. */
  public enum Purpose {
    MISS('M'),
    /** Another load's empty result is an answer. */
    MISS_AFTER_WAITING('W'),
    /** A back-off stands in the way. */
    REFRESH('R');

    final char action;

    Purpose(char action) {
      this.action = action;
    }
  }

  private final Store store;
  private final ScriptBatcher acquire;
  private final ScriptBatcher commit;
  private final ScriptBatcher renew;
  private final ScriptBatcher release;

  public Leases(Store store) {
    this.store = store;
    ScriptBatcher.Shape tokens = ScriptBatcher.Shape.KEYS_WITH_ONE_ARGUMENT;
    acquire = new ScriptBatcher(store, Scripts.ACQUIRE, tokens, true);
    commit = new ScriptBatcher(store, Scripts.COMMIT, ScriptBatcher.Shape.ofEntries(store), true);
    renew = new ScriptBatcher(store, Scripts.RENEW, tokens, false);
    release = new ScriptBatcher(store, Scripts.RELEASE, tokens, false);
  }

  public long newToken() {
    return store.nextStamp();
  }

  /**
   * Asks for the lease. The outcome is applied, or has the entry that stands in the way.
   *
   * @param replace the stamp of a live entry that must not count as an answer, or zero
   */
  public void acquire(Key key, long token, long replace, Purpose purpose, Completion completion) {
    byte[] stamps =
        replace == 0
            ? bytes(token)
            : ByteBuffer.allocate(16).putLong(token).putLong(replace).array();
    ScriptBatcher.Item item = new ScriptBatcher.Item(key, purpose.action, stamps, completion);
    item.replyBytes = replace == 0 ? 0 : store.valueBytes();
    acquire.submit(item);
  }

  public void commit(Key key, long token, Draft draft, Completion completion) {
    commit.submit(new ScriptBatcher.Item(key, 'C', draft, token, completion));
  }

  public void renew(Key key, long token, Completion completion) {
    renew.submit(new ScriptBatcher.Item(key, 'N', bytes(token), completion));
  }

  /** Gives the lease up. After a failure, refreshes of the value that stays behind back off. */
  public void release(Key key, long token, boolean failed, Completion completion) {
    byte[] argument =
        ByteBuffer.allocate(16)
            .putLong(token)
            .putInt((int) Backoff.REFRESH.first())
            .putInt((int) Backoff.REFRESH.max())
            .array();
    release.submit(new ScriptBatcher.Item(key, failed ? 'B' : 'R', argument, completion));
  }

  private static byte[] bytes(long token) {
    return ByteBuffer.allocate(8).putLong(token).array();
  }
}
