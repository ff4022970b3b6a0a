package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.BatchItem;
import dev.rekindle.internal.transport.Batcher;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Reads entries with plain {@code MGET}s. For the loop only, but for {@link #fetch}. */
public final class Reader extends Batcher<Reader.Read> {
  /** Whether Redis is asked to report when a key that was read changes. */
  public enum Tracking {
    OFF,
    IF_AVAILABLE,
    REQUIRED
  }

  /** What a key held, and the session whose clock judges it. */
  public record Found(@Nullable Entry entry, Session session, long sentAt) {}

  /** One key's read. */
  public abstract static class Read extends BatchItem {
    protected final Key key;
    private int bytes;

    protected Read(Key key) {
      this.key = key;
    }

    /** Receives what the key held. {@code now} is the latest that Redis's clock can show. */
    protected abstract void done(@Nullable Entry entry, Session session, long now);

    @Override
    protected final int partition(int partitions) {
      return key.partition(partitions);
    }

    @Override
    protected final int bytes() {
      return bytes;
    }
  }

  private final ScriptEnvelope envelope;
  private final Tracking tracking;

  public Reader(ScriptEnvelope envelope, Tracking tracking) {
    super(envelope.router, tracking != Tracking.OFF);
    this.envelope = envelope;
    this.tracking = tracking;
  }

  public void read(Read read) {
    read.bytes = read.key.id.length + envelope.valueBytes();
    submit(read);
  }

  public void read(Key key, Consumer<Found> onFound, Consumer<RuntimeException> onFailure) {
    read(
        new Read(key) {
          @Override
          protected void done(@Nullable Entry entry, Session session, long now) {
            onFound.accept(new Found(entry, session, sentAt()));
          }

          @Override
          public void failed(RuntimeException failure) {
            onFailure.accept(failure);
          }
        });
  }

  /** Reads a key when subscribed to, from any thread. */
  public Mono<Found> fetch(Key key) {
    return Mono.create(
        sink -> envelope.router.loop().execute(() -> read(key, sink::success, sink::error)));
  }

  @Override
  protected Command command(int partition, List<Read> batch, Session session) {
    envelope.requireSuitable(session);
    if (tracking == Tracking.REQUIRED) {
      session.requireTracking();
    }
    byte[] prefix = envelope.keyspace.prefix(partition);
    int capacity = batch.size() * (prefix.length + batch.get(0).key.id.length + 12) + 32;
    Command command =
        tracking != Tracking.OFF && session.interleavesPushes()
            ? Command.script(Scripts.TRACKED_READ, batch.size(), capacity)
            : Command.mget(capacity);
    for (Read read : batch) {
      command.add(prefix, read.key.id);
    }
    return command.reading(Entry::read);
  }

  @Override
  protected void complete(Read read, int index, Reply reply, Session session) {
    Entry entry = (Entry) reply.get(index);
    if (entry == null) {
      envelope.sawMiss();
    } else if (entry.payload.length > 0) {
      envelope.sawValue(entry.payload.length);
    }
    read.done(entry, session, session.now());
  }
}
