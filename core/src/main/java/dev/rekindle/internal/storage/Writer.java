package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;

/**
 * Sends a cache's writes, in the order given. A batch of nothing but puts, to a cache without
 * indexes, takes a cheaper way than {@code write.lua}. For the loop only.
 */
public final class Writer extends ScriptBatcher {
  /** From here on, what Lua spends on the values outweighs three more commands. */
  private static final int TRANSACTION_BYTES = 8 << 10;

  public Writer(Store store) {
    super(
        store,
        Scripts.WRITE,
        store.tagged ? Shape.KEYS_WITH_TWO_ARGUMENTS : Shape.KEYS_WITH_ONE_ARGUMENT,
        true);
  }

  public void write(Write write, Completion completion) {
    Item item =
        write.deletes()
            ? new Item(write.key(), write.action, Draft.NOTHING, write.draft.tags, completion)
            : new Item(
                write.key(),
                write.action,
                write.draft,
                store.nextStamp(),
                write.draft.tags,
                completion);
    item.replyBytes = write.action == 'R' ? store.valueBytes() : 0;
    submit(item);
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    if (!store.isPlain() || !session.knowsTime()) {
      return super.command(partition, batch, session);
    }
    long bytes = 0;
    for (Item item : batch) {
      if (item.action != 'P') {
        return super.command(partition, batch, session);
      }
      bytes += item.bytes();
    }
    byte[] prefix = store.keyspace.prefix(partition);
    Command values = bytes < TRANSACTION_BYTES ? null : Command.mset(capacity(batch));
    Command script =
        values == null
            ? Command.script(Scripts.PUT, batch.size(), capacity(batch))
            : Command.script(Scripts.PUT_TTLS, batch.size(), 64 * batch.size())
                .atomicallyAfter(values);
    for (Item item : batch) {
      script.add(prefix, item.key.id);
    }
    script.add(store.givenUpAt(session));
    long now = session.earliestNow();
    for (Item item : batch) {
      Draft draft = requireNonNull(item.draft);
      (values == null ? script : values.add(prefix, item.key.id))
          .add(store.header(now, draft, item.stamp), draft.payload);
      script.add(store.nativeTtl(draft));
    }
    return script;
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    // The cheaper ways end with the time, after MSET's answer if any, and say nothing of single
    // keys.
    if (reply.size() == 1 || reply.get(0) instanceof byte[]) {
      item.completion.done(
          new Completion.Outcome(
              1, null, reply.number(reply.size() - 1), item.sentAt(), item.stamp));
    } else {
      super.complete(item, index, reply, session);
    }
  }
}
