package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.BatchItem;
import dev.rekindle.internal.transport.Batcher;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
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

  /** One key's read. */
  public abstract static class Read extends BatchItem {
    protected final Key key;
    private int expectedBytes;
    private @Nullable ReplyBudget reservedIn;

    protected Read(Key key) {
      this.key = key;
    }

    protected abstract void done(Reading reading, Session session);

    protected abstract void readFailed(RuntimeException failure);

    @Override
    public final void failed(RuntimeException failure) {
      unreserve();
      readFailed(failure);
    }

    private void unreserve() {
      if (reservedIn != null) {
        reservedIn.unreserve(expectedBytes);
        reservedIn = null;
      }
    }

    @Override
    protected final int partition(int partitions) {
      return key.partition(partitions);
    }

    @Override
    protected final int bytes() {
      return key.id.length + expectedBytes;
    }
  }

  /** Stands in a reply for a value that there was no room for. */
  private record Dropped(int bytes) {}

  private final ScriptEnvelope envelope;
  private final Tracking tracking;
  private final ReplyBudget budget;

  // The bounds on Redis's clock for the reply that is being handed out.
  private long now;
  private long earliestNow;

  public Reader(ScriptEnvelope envelope, Tracking tracking, ReplyBudget budget) {
    super(envelope.router, tracking != Tracking.OFF);
    this.envelope = envelope;
    this.tracking = tracking;
    this.budget = budget;
  }

  public void read(Read read) {
    read(read, envelope.valueBytes());
  }

  private void read(Read read, int expectedBytes) {
    read.expectedBytes = expectedBytes;
    if (!ReplyBudget.counts(expectedBytes) || !envelope.knowsValueBytes()) {
      submit(read);
      return;
    }
    budget.reserve(
        expectedBytes,
        () -> {
          read.reservedIn = budget;
          submit(read);
        });
  }

  /** Reads a key when subscribed to, from any thread. Emits on the loop. */
  public Mono<Reading> fetch(Key key) {
    return Mono.create(sink ->
        envelope
            .router
            .loop()
            .execute(() ->
                read(
                    new Read(key) {
                      @Override
                      protected void done(Reading reading, Session session) {
                        sink.success(reading);
                      }

                      @Override
                      protected void readFailed(RuntimeException failure) {
                        sink.error(failure);
                      }
                    })));
  }

  @Override
  protected Command command(int partition, List<Read> batch, Session session) {
    envelope.requireSuitable(session);
    if (tracking == Tracking.REQUIRED) {
      session.requireTracking();
    }
    byte[] prefix = envelope.keyspace.prefix(partition);
    int capacity = batch.size() * (prefix.length + batch.getFirst().key.id.length + 12) + 32;
    Command command =
        tracking != Tracking.OFF && session.interleavesPushes()
            ? Command.script(Scripts.TRACKED_READ, batch.size(), capacity)
            : Command.mget(capacity);
    for (Read read : batch) {
      command.add(prefix, read.key.id);
    }
    return command.reading(new WithinBudget());
  }

  @Override
  protected void complete(Read read, int index, Reply reply, Session session) {
    if (index == 0) {
      now = session.now();
      earliestNow = session.earliestNow();
    }
    read.unreserve();
    if (reply.get(index) instanceof Dropped(int bytes)) {
      envelope.sawValue(bytes);
      read(read, bytes);
      return;
    }
    Entry entry = (Entry) reply.get(index);
    if (entry == null) {
      envelope.sawMiss();
    } else if (entry.payload.length > 0) {
      envelope.sawValue(entry.payload.length);
    }
    boolean tracked = tracking != Tracking.OFF && session.isTracking();
    read.done(new Reading(entry, now, earliestNow, read.sentAt(), tracked), session);
  }

  /** Reads the strings of one reply. */
  private final class WithinBudget implements Function<ByteBuffer, Object> {
    private long kept;

    @Override
    public Object apply(ByteBuffer string) {
      int bytes = string.remaining();
      if (ReplyBudget.counts(bytes)) {
        if (!budget.hasRoom(kept, bytes)) {
          return new Dropped(bytes);
        }
        kept += bytes;
      }
      return Entry.read(string);
    }
  }
}
