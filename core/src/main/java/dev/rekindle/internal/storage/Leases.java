package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RekindleException;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.List;

/** The lease protocol's steps in Redis. For the loop only. */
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

  private final ScriptEnvelope envelope;
  private final ScriptBatcher acquire;
  private final ScriptBatcher acquireVacant;
  private final ScriptBatcher commit;
  private final ScriptBatcher renew;
  private final ScriptBatcher release;

  public Leases(ScriptEnvelope envelope) {
    this.envelope = envelope;
    ScriptBatcher.Shape tokens = ScriptBatcher.Shape.KEYS_WITH_ONE_ARGUMENT;
    acquire = new Acquisitions(envelope);
    acquireVacant = new VacantAcquisitions(envelope);
    commit = new Commits(envelope);
    renew = new ScriptBatcher(envelope, Scripts.RENEW, tokens, false);
    release = new ScriptBatcher(envelope, Scripts.RELEASE, tokens, false);
  }

  /**
   * Asks for the lease. The outcome is applied, with the lease's token as its stamp, or has the
   * entry that stands in the way, unless that is large.
   *
   * @param replace the stamp of a live entry that must not count as an answer, or zero
   */
  public void acquire(Key key, long replace, Purpose purpose, Completion completion) {
    if (replace != 0 && purpose != Purpose.REFRESH && envelope.isConverted()) {
      completion.failed(
          new RekindleException("An expiring cache's value is not replaced by a load", null));
      return;
    }
    ScriptBatcher.Item item =
        new ScriptBatcher.Item(
            key, purpose.action, replace == 0 ? EncodedEntry.NOTHING : bytes(replace), completion);
    item.replyBytes = replace == 0 ? 0 : envelope.valueBytes(); // The script copies it.
    acquire.submitAfterMoving(item);
  }

  public long leaseMillis() {
    return envelope.leaseMillis;
  }

  /** Returns how often a lease is renewed. */
  public long renewalMillis() {
    return Math.max(1, envelope.leaseMillis / 3);
  }

  public boolean canAcquireVacant() {
    return envelope.isPlain();
  }

  /** A cheaper {@link #acquire} that is applied only if the key holds nothing, and has no entry. */
  public void acquireVacant(Key key, Completion completion) {
    acquireVacant.submitAfterMoving(
        new ScriptBatcher.Item(key, Purpose.MISS.action, EncodedEntry.NOTHING, completion));
  }

  /** Stores a load's result if its lease is still there. After a failure, the lease may be too. */
  public void commit(Key key, long token, EncodedEntry encoded, Completion completion) {
    commit.submit(new ScriptBatcher.Item(key, 'C', encoded, token, encoded.tags, completion));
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

  /** Gives a batch one token, which need only be unique for each key. */
  private static void giveToken(ScriptEnvelope envelope, List<ScriptBatcher.Item> batch) {
    long token = envelope.nextStamp();
    batch.forEach(item -> item.stamp = token);
  }

  /** Sends one argument for all tokens and stamps. */
  private static final class Acquisitions extends ScriptBatcher {
    Acquisitions(ScriptEnvelope envelope) {
      super(envelope, Scripts.ACQUIRE, Shape.KEYS, true);
    }

    @Override
    protected Command command(int partition, List<Item> batch, Session session) {
      giveToken(envelope, batch);
      ByteBuffer pairs = ByteBuffer.allocate(16 * batch.size());
      for (int i = 0; i < batch.size(); i++) {
        Item item = batch.get(i);
        if (item.first.length > 0 && item.action != Purpose.REFRESH.action) {
          item.stamp |= 1; // See Entry.replacedUndecodable.
        }
        pairs.putLong(16 * i, item.stamp).put(16 * i + 8, item.first);
      }
      return super.command(partition, batch, session).add(pairs.array());
    }
  }

  private static final class VacantAcquisitions extends ScriptBatcher {
    VacantAcquisitions(ScriptEnvelope envelope) {
      super(envelope, Scripts.ACQUIRE_VACANT, Shape.KEYS, true);
    }

    @Override
    protected Command command(int partition, List<Item> batch, Session session) {
      giveToken(envelope, batch);
      return super.command(partition, batch, session).add(bytes(batch.getFirst().stamp));
    }
  }

  private static final class Commits extends ScriptBatcher {
    Commits(ScriptEnvelope envelope) {
      super(envelope, Scripts.COMMIT, Shape.KEYS_WITH_ONE_ARGUMENT, true);
    }

    @Override
    boolean canStage(Item item) {
      return true;
    }

    @Override
    protected Command command(int partition, List<Item> batch, Session session) {
      if (!envelope.isPlain()) {
        return super.command(partition, batch, session);
      }
      Command command = start(Scripts.COMMIT_PLAIN, partition, batch);
      for (Item item : batch) {
        addBody(command, partition, item).add(envelope.nativeTtl(requireNonNull(item.encoded)));
      }
      return command;
    }

    @Override
    protected void complete(Item item, int index, Reply reply, Session session) {
      envelope.keyspace.written(item.key);
      super.complete(item, index, reply, session);
    }
  }
}
