package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;

/** Sends a cache's writes, in the order given. For the loop only. */
public final class Writer {
  private final Store store;
  private final ScriptBatcher batcher;

  public Writer(Store store) {
    this.store = store;
    this.batcher = new WriteBatcher(store);
  }

  public void write(Write write, Completion completion) {
    ScriptBatcher.Item item =
        write.deletes()
            ? new ScriptBatcher.Item(
                write.key(), write.action, Draft.NOTHING, write.draft.tags, completion)
            : new ScriptBatcher.Item(
                write.key(), write.action, write.draft, store.nextStamp(), completion);
    item.replyBytes = write.action == 'R' ? store.valueBytes() : 0;
    batcher.submit(item);
  }

  /** Uses {@code put.lua} for the batches that it can take, and {@code write.lua} for the rest. */
  private static final class WriteBatcher extends ScriptBatcher {
    WriteBatcher(Store store) {
      super(store, Scripts.WRITE, Shape.ofEntries(store), true);
    }

    @Override
    protected Command command(int partition, List<Item> batch, Session session) {
      if (store.tagged || !store.clientTellsTime(session) || !allPuts(batch)) {
        return super.command(partition, batch, session);
      }
      byte[] prefix = store.keyspace.prefix(partition);
      Command command = Command.script(Scripts.PUT, batch.size(), capacity(batch));
      for (Item item : batch) {
        command.add(prefix, item.key.id);
      }
      command.add(store.givenUpAt(session));
      long now = session.earliestNow();
      for (Item item : batch) {
        Draft draft = requireNonNull(item.draft);
        command
            .add(store.header(now, draft, item.stamp), draft.payload)
            .add(store.nativeTtl(draft));
      }
      return command;
    }

    private static boolean allPuts(List<Item> batch) {
      for (Item item : batch) {
        if (item.action != 'P') {
          return false;
        }
      }
      return true;
    }

    @Override
    protected void complete(Item item, int index, Reply reply, Session session) {
      if (reply.size() == 1) {
        item.completion.done(new Completion.Outcome(1, null, reply.number(0), item.sentAt()));
      } else {
        super.complete(item, index, reply, session);
      }
    }
  }
}
