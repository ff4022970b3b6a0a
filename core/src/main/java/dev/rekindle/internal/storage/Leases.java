package dev.rekindle.internal.storage;

import dev.rekindle.internal.policy.Backoff;
import java.nio.ByteBuffer;

/** The lease protocol's four scripts. For the loop only. */
public final class Leases {
  /** The code of an acquisition whose key still holds the entry to be replaced. */
  public static final int OVER_SAME_ENTRY = 2;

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
   * @param awaited the token of a lease whose empty result does count, or zero
   * @param refresh whether a back-off stands in the way too
   */
  public void acquire(
      Key key, long token, long replace, long awaited, boolean refresh, Completion completion) {
    byte[] stamps =
        replace == 0 && awaited == 0
            ? bytes(token)
            : ByteBuffer.allocate(24).putLong(token).putLong(replace).putLong(awaited).array();
    ScriptBatcher.Item item = new ScriptBatcher.Item(key, refresh ? 'R' : 'M', stamps, completion);
    item.replyBytes = replace == 0 ? 0 : store.valueBytes();
    acquire.submit(item);
  }

  public void commit(Key key, long token, Draft draft, Completion completion) {
    commit.submit(
        new ScriptBatcher.Item(
            key, 'C', store.headerTail(draft, token), draft.payload, draft.tags, completion));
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
