package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.transport.Batcher;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Operation;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Script;
import dev.rekindle.internal.transport.Session;
import java.util.ArrayList;
import java.util.List;

/** Batches the calls of one script that takes items and answers each, after Redis's time. */
final class ScriptBatcher extends Batcher<ScriptBatcher.Item> {
  /** What a script's items are, and how many arguments each has. */
  enum Shape {
    KEYS(true, 0),
    KEYS_WITH_ONE_ARGUMENT(true, 1),
    KEYS_WITH_TWO_ARGUMENTS(true, 2),
    EVENTS(false, 2);

    final boolean declaresKeys;
    final int arguments;

    Shape(boolean declaresKeys, int arguments) {
      this.declaresKeys = declaresKeys;
      this.arguments = arguments;
    }

    /** Returns the shape of a script that takes entries, and their tags if the cache has any. */
    static Shape ofEntries(Store store) {
      return store.tagged ? KEYS_WITH_TWO_ARGUMENTS : KEYS_WITH_ONE_ARGUMENT;
    }
  }

  /** One key's part. Its first argument is {@code head} followed by {@code tail}. */
  static final class Item extends Operation {
    private final Key key;
    private final char action;
    private final byte[] head;
    private final byte[] tail;
    private final byte[] second;
    private final Completion completion;
    int replyBytes;

    Item(Key key, char action, byte[] head, byte[] tail, byte[] second, Completion completion) {
      this.key = key;
      this.action = action;
      this.head = head;
      this.tail = tail;
      this.second = second;
      this.completion = completion;
    }

    Item(Key key, char action, byte[] argument, Completion completion) {
      this(key, action, argument, Draft.NOTHING, Draft.NOTHING, completion);
    }

    @Override
    protected int partition(int partitions) {
      return key.partition(partitions);
    }

    @Override
    protected int bytes() {
      // A tag costs the script far more than its bytes.
      return 64 + key.id.length + head.length + tail.length + 32 * second.length + replyBytes;
    }

    @Override
    public void failed(RuntimeException failure) {
      completion.failed(failure);
    }
  }

  private final Store store;
  private final Script script;
  private final Shape shape;
  private final boolean addsData;

  /** Creates a batcher. One that adds data is refused on a server that could lose it. */
  ScriptBatcher(Store store, Script script, Shape shape, boolean addsData) {
    super(store.router, false);
    this.store = store;
    this.script = script;
    this.shape = shape;
    this.addsData = addsData;
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    if (addsData) {
      store.requireSuitable(session);
    }
    List<Key> keys = new ArrayList<>(batch.size());
    byte[] actions = new byte[batch.size()];
    int capacity = 0;
    for (int i = 0; i < actions.length; i++) {
      Item item = batch.get(i);
      actions[i] = (byte) item.action;
      capacity +=
          48 + item.key.id.length + item.head.length + item.tail.length + item.second.length;
      if (shape.declaresKeys) {
        keys.add(item.key);
      }
    }
    Command command = store.script(script, partition, keys, actions, capacity, session);
    for (Item item : batch) {
      if (shape.arguments > 0) {
        command.add(item.head, item.tail);
      }
      if (shape.arguments > 1) {
        command.add(item.second);
      }
    }
    return command.reading(Entry::read);
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    if (!(reply.get(index + 1) instanceof Entry entry)) {
      item.completion.done(
          new Completion.Outcome(
              (int) reply.number(index + 1), null, reply.number(0), item.sentAt()));
    } else if (entry.kind() == Entry.Kind.FOREIGN) {
      item.failed(Failures.ofReply(new String(entry.payload, UTF_8)));
    } else {
      item.completion.done(new Completion.Outcome(0, entry, reply.number(0), item.sentAt()));
    }
  }
}
