package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.BatchItem;
import dev.rekindle.internal.transport.Batcher;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Layout;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Script;
import dev.rekindle.internal.transport.Session;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Batches the calls of one script that takes items and answers each, after Redis's time. */
class ScriptBatcher extends Batcher<ScriptBatcher.Item> {
  /** Whether a script's items have an argument. */
  enum Shape {
    KEYS,
    KEYS_WITH_ONE_ARGUMENT
  }

  /** One key's part. Its first argument is either an entry or given bytes. */
  static class Item extends BatchItem {
    final Key key;
    final char action;
    final @Nullable EncodedEntry encoded;

    final Completion completion;
    final byte[] first;
    final byte[] second;
    long stamp;
    int replyBytes;

    /** The partition's state, if the item goes by itself because its slot is moving. */
    private byte @Nullable [] state;

    /** Whether its value is staged in this attempt. */
    private boolean staged;

    /** The same in every attempt, so that one that is refused leaves no key behind. */
    private @Nullable String stagedName;

    private Item(
        Key key,
        char action,
        @Nullable EncodedEntry encoded,
        long stamp,
        byte[] first,
        byte[] second,
        Completion completion) {
      this.key = key;
      this.action = action;
      this.encoded = encoded;
      this.stamp = stamp;
      this.first = first;
      this.second = second;
      this.completion = completion;
    }

    Item(
        Key key,
        char action,
        EncodedEntry encoded,
        long stamp,
        byte[] second,
        Completion completion) {
      this(key, action, encoded, stamp, encoded.payload, second, completion);
    }

    Item(Key key, char action, byte[] first, byte[] second, Completion completion) {
      this(key, action, null, 0, first, second, completion);
    }

    Item(Key key, char action, byte[] argument, Completion completion) {
      this(key, action, argument, EncodedEntry.NOTHING, completion);
    }

    @Override
    protected int partition(Layout layout) {
      return key.partitionIn(layout);
    }

    @Override
    protected int bytes() {
      // A tag costs the script far more than its bytes.
      return 64 + key.id.length + first.length + 32 * second.length + replyBytes;
    }

    @Override
    public void failed(RuntimeException failure) {
      completion.failed(failure);
    }
  }

  final ScriptEnvelope envelope;
  private final Script script;
  private final Shape shape;
  private final boolean addsData;

  /** Creates a batcher. One that adds data is refused on a server that could lose it. */
  ScriptBatcher(ScriptEnvelope envelope, Script script, Shape shape, boolean addsData) {
    super(envelope.router, envelope.keyspace::partitions, false);
    this.envelope = envelope;
    this.script = script;
    this.shape = shape;
    this.addsData = addsData;
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    if (addsData) {
      envelope.requireSuitable(session);
    }
    Command command = start(script, partition, batch);
    for (Item item : batch) {
      if (item.encoded != null) {
        addBody(command, partition, item);
      } else if (shape == Shape.KEYS_WITH_ONE_ARGUMENT) {
        command.add(item.first);
      }
    }
    return command;
  }

  /** Returns whether the script can store the item's value without seeing it. */
  boolean canStage(Item item) {
    return false;
  }

  /**
   * Decides whether this attempt stages the item's value. A slot that is moving takes no new key.
   */
  private void stage(Item item) {
    item.staged = envelope.staging.takes(item.first) && !item.metMovingSlot() && canStage(item);
    if (item.staged && item.stagedName == null) {
      item.stagedName = Staging.name(envelope.nextStamp());
    }
  }

  /** Starts a script's call, up to the items' arguments. */
  final Command start(Script called, int partition, List<Item> batch) {
    List<Key> keys = new ArrayList<>(batch.size());
    List<String> stagedNames = new ArrayList<>();
    byte[] actions = new byte[batch.size()];
    for (int i = 0; i < actions.length; i++) {
      Item item = batch.get(i);
      stage(item);
      actions[i] = (byte) (item.staged ? Character.toLowerCase(item.action) : item.action);
      keys.add(item.key);
      if (item.staged) {
        stagedNames.add(requireNonNull(item.stagedName));
      }
    }
    Item first = batch.getFirst();
    Command command =
        first.state == null
            ? envelope.script(
                called, partition, keys, stagedNames, actions, capacity(partition, batch))
            : envelope.aloneScript(called, partition, first.key, first.state, actions);
    return command.reading(Entry::read);
  }

  final Command addBody(Command command, int partition, Item item) {
    return addBody(
        command,
        partition,
        item,
        envelope.bodyStart(partition, requireNonNull(item.encoded), item.stamp));
  }

  final Command addBody(Command command, int partition, Item item, byte[] bodyStart) {
    if (!item.staged) {
      return command.add(bodyStart, item.first);
    }
    String key = envelope.keyspace.place().ownKey(partition, requireNonNull(item.stagedName));
    return command.precededBy(Staging.set(key, bodyStart, item.first)).add(bodyStart);
  }

  @Override
  protected final Mono<?> prepareToSplit(int partition, List<Item> batch) {
    return envelope.goAlone(partition).doOnNext(state -> batch.forEach(item -> item.state = state));
  }

  @Override
  protected Mono<?> prepareToSwitch(List<Item> items) {
    items.forEach(item -> item.state = null);
    return envelope.takeover.move(items.stream().map(item -> item.key).toList());
  }

  /** Submits an item once its key has been moved from where it may lie. */
  final void submitAfterMoving(Item item) {
    if (envelope.takeover.isUnderWay()) {
      envelope.takeover.afterMoving(item.key, () -> submit(item), item::failed);
    } else {
      submit(item);
    }
  }

  @Override
  protected final boolean canGoAlone() {
    return envelope.isPlain();
  }

  private int capacity(int partition, List<Item> batch) {
    int capacity = 64;
    for (Item item : batch) {
      capacity +=
          64
              + envelope.keyspace.place().prefix(partition).length
              + item.key.id.length
              + (item.first.length >= Command.LARGE ? 0 : item.first.length)
              + item.second.length;
    }
    return capacity;
  }

  /**
   * A script may stop early, once it has held Redis up for long enough. It answers no item if it
   * cannot have the staged values.
   */
  @Override
  protected final int answered(Reply reply, int sent) {
    if (reply.size() == 1) {
      envelope.staging.pause();
    }
    return Math.min(sent, reply.size() - 1);
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    if (!(reply.get(index + 1) instanceof Entry entry)) {
      item.completion.done(
          new Completion.Outcome(
              (int) reply.number(index + 1), null, reply.number(0), item.sentAt(), item.stamp));
    } else if (entry.kind() == Entry.Kind.FOREIGN) {
      item.failed(Failures.ofReply(new String(entry.payload, UTF_8)));
    } else {
      entry.cameFrom(session);
      item.completion.done(
          new Completion.Outcome(0, entry, reply.number(0), item.sentAt(), item.stamp));
    }
  }
}
