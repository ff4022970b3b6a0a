package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;

/**
 * Sends a cache's writes, those of each key in the order given. A batch of nothing but puts, or
 * nothing but deletes, to a cache without indexes, takes a cheaper way than {@code write.lua}. For
 * the loop only.
 */
public final class Writer extends ScriptBatcher {
  /** From here on, what Lua spends on the values outweighs three more commands. */
  private static final int TRANSACTION_BYTES = 8 << 10;

  private static final char MIXED = 0;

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
  protected Object orderedBy(Item item) {
    return item.key;
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    char action = store.isPlain() ? commonAction(batch) : MIXED;
    if (action == 'D') {
      return deletes(store.keyspace.prefix(partition), batch);
    }
    return action == 'P' && session.knowsTime()
        ? puts(store.keyspace.prefix(partition), batch, session)
        : super.command(partition, batch, session);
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

  private Command puts(byte[] prefix, List<Item> batch, Session session) {
    long bytes = 0;
    for (Item item : batch) {
      bytes += item.bytes();
    }
    Command values = bytes < TRANSACTION_BYTES ? null : Command.mset(capacity(batch));
    Command script =
        values == null
            ? Command.script(Scripts.PUT, batch.size(), capacity(batch))
            : Command.script(Scripts.PUT_TTLS, batch.size(), 64 * batch.size())
                .atomicallyAfter(values);
    for (Item item : batch) {
      script.add(prefix, item.key.id);
    }
    script.add(session.givenUpAt());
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
    // The cheaper ways answer with one number, after MSET's answer if any, and nothing per key.
    if (reply.size() == 1 || reply.get(0) instanceof byte[]) {
      item.completion.done(
          new Completion.Outcome(1, null, session.now(), item.sentAt(), item.stamp));
    } else {
      super.complete(item, index, reply, session);
    }
  }
}
