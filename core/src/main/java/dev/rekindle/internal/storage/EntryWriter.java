package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;

/**
 * Sends a cache's writes, those of each key in the order given. A batch of nothing but puts, or
 * nothing but deletes, to a cache without indexes, takes a cheaper way than {@code write.lua}. For
 * the loop only.
 */
public final class EntryWriter extends ScriptBatcher {
  /** From here on, what Lua spends on the values outweighs three more commands. */
  private static final int TRANSACTION_BYTES = 8 << 10;

  private static final char MIXED = 0;

  private final ReplyBudget removedValues;

  public EntryWriter(ScriptEnvelope envelope, ReplyBudget removedValues) {
    super(
        envelope,
        Scripts.WRITE,
        envelope.tagged ? Shape.KEYS_WITH_TWO_ARGUMENTS : Shape.KEYS_WITH_ONE_ARGUMENT,
        true);
    this.removedValues = removedValues;
  }

  public void write(Write write, Completion completion) {
    Item item =
        write.deletes()
            ? new Item(
                write.key(), write.action, EncodedEntry.NOTHING, write.encoded.tags, completion)
            : new Item(
                write.key(),
                write.action,
                write.encoded,
                envelope.nextStamp(),
                write.encoded.tags,
                completion);
    item.replyBytes = write.action == 'R' ? envelope.valueBytes() : 0;
    submit(item);
  }

  @Override
  protected Object orderedBy(Item item) {
    return item.key;
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    char action = envelope.isPlain() ? commonAction(batch) : MIXED;
    if (action == 'D') {
      return deletes(envelope.keyspace.prefix(partition), batch);
    }
    Command script =
        action == 'P' && datesEntries(session)
            ? puts(partition, batch, session)
            : super.command(partition, batch, session);
    return script.fenced();
  }

  private static char commonAction(List<Item> batch) {
    char action = batch.get(0).action;
    for (Item item : batch) {
      if (item.action != action) {
        return MIXED;
      }
    }
    return action;
  }

  /** Needs no check for lateness: deleting a copy is safe at any time. */
  private Command deletes(byte[] prefix, List<Item> batch) {
    Command unlink = Command.of("UNLINK");
    batch.forEach(item -> unlink.add(prefix, item.key.id));
    return unlink;
  }

  private Command puts(int partition, List<Item> batch, Session session) {
    long bytes = 0;
    for (Item item : batch) {
      bytes += item.bytes();
    }
    if (bytes < TRANSACTION_BYTES) {
      return addEntries(bare(Scripts.PUT, partition, batch).addDeadline(), batch, session);
    }
    byte[] prefix = envelope.keyspace.prefix(partition);
    Command values = Command.mset(capacity(batch));
    Command ttls = Command.script(Scripts.PUT_TTLS, batch.size(), 64 * batch.size());
    long now = session.earliestNow();
    for (Item item : batch) {
      addEntry(values.add(prefix, item.key.id), item, now);
      ttls.add(prefix, item.key.id);
    }
    ttls.addDeadline();
    batch.forEach(item -> ttls.add(nativeTtl(item)));
    return ttls.atomicallyAfter(values);
  }

  /** A removed value cannot be dropped and read again, so writes wait while too many are held. */
  @Override
  protected boolean holdsBack(Runnable resume) {
    return removedValues.isExceededUntil(resume);
  }

  @Override
  protected int answered(Reply reply, int sent) {
    return answersEachKey(reply) ? reply.size() - 1 : sent;
  }

  /** The cheaper ways answer with one number, after MSET's answer if any, and nothing per key. */
  private static boolean answersEachKey(Reply reply) {
    return reply.size() > 1 && !(reply.get(0) instanceof byte[]);
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    if (!answersEachKey(reply)) {
      item.completion.done(Completion.Outcome.DONE);
    } else {
      super.complete(item, index, reply, session);
    }
  }
}
