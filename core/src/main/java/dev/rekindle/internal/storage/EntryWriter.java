package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Sends a cache's writes, those of each key in the order given. A batch of nothing but puts and
 * deletes, to a cache without indexes, takes a cheaper way than {@code write.lua}. For the loop
 * only.
 */
public final class EntryWriter extends ScriptBatcher {
  private final ReplyBudget removedValues;

  public EntryWriter(ScriptEnvelope envelope, ReplyBudget removedValues) {
    super(envelope, Scripts.WRITE, Shape.KEYS, true);
    this.removedValues = removedValues;
  }

  private static final class WriteItem extends Item {
    final Write write;

    WriteItem(Write write, Completion completion) {
      super(write.key(), write.action, write.encoded.payload, write.encoded.tags, completion);
      this.write = write;
    }
  }

  public void write(Write write, Completion completion) {
    Takeover takeover = envelope.takeover;
    if (takeover.isUnderWay()) {
      takeover.afterMoving(write.key(), () -> send(write, completion), completion::failed);
    } else {
      send(write, completion);
    }
  }

  /** Writes without waiting for the key to be moved. */
  void send(Write write, Completion completion) {
    Item item = new WriteItem(write, completion);
    item.stamp = write.source == null ? envelope.nextStamp() : write.source.stamp();
    item.replyBytes = write.action == 'R' || write.action == 'K' ? envelope.valueBytes() : 0;
    submit(item);
  }

  /** An adoption's condition says nothing of the changes in another place. */
  @Override
  protected Mono<?> prepareToSwitch(List<Item> items) {
    return items.stream().anyMatch(item -> item.action == 'M')
        ? Mono.error(movedAgain())
        : super.prepareToSwitch(items);
  }

  static RedisUnavailableException movedAgain() {
    return new RedisUnavailableException(
        "The cache was moved again while an entry was on its way", null);
  }

  @Override
  protected Object orderedBy(Item item) {
    return item.key;
  }

  /** The other writes may change the header's length, or compare the value. */
  @Override
  boolean canStage(Item item) {
    return switch (item.action) {
      case 'P', 'N', 'F' -> true;
      case 'W' -> !envelope.holdsData();
      default -> false;
    };
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    envelope.requireSuitable(session);
    boolean plain = envelope.isPlain();
    for (int i = 0; plain && i < batch.size(); i++) {
      plain =
          batch.get(i).action == 'P' || batch.get(i).action == 'D' || batch.get(i).action == 'C';
    }
    Command command = start(plain ? Scripts.WRITE_PLAIN : Scripts.WRITE, partition, batch);
    ByteBuffer changed = ByteBuffer.allocate(Integer.BYTES * batch.size());
    for (Item item : batch) {
      Write write = ((WriteItem) item).write;
      addBodyIfAny(command, partition, item, write);
      if (plain) {
        command.add(envelope.nativeTtl(write.encoded));
      } else {
        command.add(detail(write, session));
      }
      if (write.isNews()) {
        changed.putInt(Changes.digest(item.key.id));
      }
    }
    command.add(Arrays.copyOf(changed.array(), changed.position()));
    return envelope.asWrite(command, partition, session);
  }

  private void addBodyIfAny(Command command, int partition, Item item, Write write) {
    if (write.deletes()) {
      command.add(EncodedEntry.NOTHING);
    } else if (write.source == null) {
      addBody(command, partition, item, envelope.bodyStart(partition, write.encoded, item.stamp));
    } else {
      addBody(
          command,
          partition,
          item,
          envelope.bodyStart(
              partition, write.encoded, item.stamp, write.source.schemaVersion, write.knowsTags));
    }
  }

  private byte[] detail(Write write, Session session) {
    return switch (write.action) {
      case 'A', 'X', 'U' -> requireNonNull(write.ending).packed(envelope.idleLifetime, write.seen);
      case 'I' -> Entry.putSixBytes(ByteBuffer.allocate(6), write.seen).array();
      case 'K' -> ByteBuffer.allocate(Long.BYTES).putLong(write.seen).array();
      case 'T' -> write.encoded.tags;
      case 'W', 'F' -> unchanged(write, envelope.tagged ? write.encoded.tags : null, session);
      case 'M' -> {
        byte[] condition = unchanged(write, null, session);
        ByteBuffer detail = ByteBuffer.allocate(condition.length + 6).put(condition);
        yield Entry.putSixBytes(detail, requireNonNull(write.source).written()).array();
      }
      default -> EncodedEntry.NOTHING;
    };
  }

  private static byte[] unchanged(Write write, byte @Nullable [] tags, Session session) {
    return Changes.noneSince(write.beganNanos, write.key(), tags, session);
  }

  /** A removed value cannot be dropped and read again, so writes wait while too many are held. */
  @Override
  protected boolean holdsBack(Runnable resume) {
    return removedValues.isExceededUntil(resume);
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    if (index == 0) {
      session.sawMicros(reply.number(0));
    }
    super.complete(item, index, reply, session);
  }
}
