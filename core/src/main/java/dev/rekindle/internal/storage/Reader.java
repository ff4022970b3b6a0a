package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.BatchItem;
import dev.rekindle.internal.transport.Batcher;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Layout;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Reads entries with plain {@code MGET}s, each with its partition's state. For the loop only, but
 * for {@link #fetch}.
 */
public final class Reader extends Batcher<Reader.Read> {
  /** After this long, the instance that invalidated is taken to have died before reclaiming. */
  private static final long NEGLECT_MILLIS = 60_000;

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

    /** The partition's state, if the read goes by itself because its slot is moving. */
    private @Nullable PartitionState state;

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
    protected final int partition(Layout layout) {
      return key.partitionIn(layout);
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

  // And where its entries start, and what they are judged by.
  private int firstEntry;
  private int prefixLength;
  private PartitionState state = PartitionState.MISSING;

  public Reader(ScriptEnvelope envelope, Tracking tracking, ReplyBudget budget) {
    super(envelope.router, envelope.keyspace::partitions, tracking != Tracking.OFF);
    this.envelope = envelope;
    this.tracking = tracking;
    this.budget = budget;
  }

  public void read(Read read) {
    Takeover takeover = envelope.takeover;
    if (takeover.isUnderWay()) {
      takeover.afterMoving(read.key, () -> read(read, envelope.valueBytes()), read::failed);
    } else {
      read(read, envelope.valueBytes());
    }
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
    Place place = envelope.keyspace.place();
    boolean withState = batch.getFirst().state == null;
    byte[] prefix = place.prefix(partition);
    int capacity = (batch.size() + 1) * (prefix.length + batch.getFirst().key.id.length + 12) + 32;
    Command command =
        tracking != Tracking.OFF && session.interleavesPushes()
            ? Command.script(Scripts.TRACKED_READ, batch.size() + (withState ? 1 : 0), capacity)
            : Command.mget(capacity);
    if (withState) {
      command.add(place.stateKey(partition));
    }
    for (Read read : batch) {
      command.add(prefix, read.key.id);
    }
    return command.reading(new WithinBudget());
  }

  /** What was read from a place that the cache has left is read again. */
  @Override
  protected int answered(Reply reply, int sent) {
    return isSuperseded() ? 0 : sent;
  }

  @Override
  protected Mono<?> prepareToSwitch(List<Read> reads) {
    reads.forEach(read -> read.state = null);
    return envelope.takeover.move(reads.stream().map(read -> read.key).toList());
  }

  /** Only the descriptor knows whether an evicted state had invalidated a copy of format 0xF9. */
  private boolean needsOpening(@Nullable Object found, Session session) {
    return state.isClosed()
        || (state.equals(PartitionState.MISSING)
            && session.mayEvictAnyKey()
            && found instanceof Entry entry
            && entry.hasFormerFormat());
  }

  @Override
  protected void complete(Read read, int index, Reply reply, Session session) {
    if (index == 0) {
      now = session.now();
      earliestNow = session.earliestNow();
      takeState(read, reply);
    }
    read.unreserve();
    if (needsOpening(reply.get(firstEntry + index), session)) {
      read.state = null;
      envelope
          .opener
          .open(partitionOf(read))
          .subscribe(_ -> read(read), failure -> read.failed((RuntimeException) failure));
      return;
    }
    if (reply.get(firstEntry + index) instanceof Dropped(int bytes)) {
      envelope.sawValue(bytes);
      read(read, bytes);
      return;
    }
    Entry entry = (Entry) reply.get(firstEntry + index);
    if (entry != null) {
      entry.keepOnlyWhatIsValid(prefixLength, state, envelope.holdsData());
      entry.cameFrom(session);
    }
    if (entry == null) {
      envelope.sawMiss();
    } else if (entry.payload.length > 0) {
      envelope.sawValue(entry.payload.length);
    }
    boolean tracked = tracking != Tracking.OFF && session.isTracking();
    read.done(new Reading(entry, now, earliestNow, read.sentAt(), tracked), session);
  }

  private int partitionOf(Read read) {
    return read.key.partition(envelope.keyspace.place().partitions());
  }

  private void takeState(Read first, Reply reply) {
    prefixLength = envelope.keyspace.place().prefix(partitionOf(first)).length;
    firstEntry = first.state == null ? 1 : 0;
    if (first.state != null) {
      state = first.state;
      return;
    }
    // It has no header, so it was read as a foreign string.
    byte[] string = reply.get(0) instanceof Entry foreign ? foreign.payload : null;
    if (!state.isReadFrom(string)) {
      state = PartitionState.of(string);
    }
    if (state.unreclaimedSince() < now - NEGLECT_MILLIS && !state.isClosed()) {
      envelope.onNeglect.run();
    }
  }

  @Override
  protected Mono<?> prepareToSplit(int partition, List<Read> batch) {
    byte[] key = envelope.keyspace.place().stateKey(partition);
    return envelope
        .call(partition, tracking != Tracking.OFF, _ -> Command.of("GET").add(key))
        .map(answer -> PartitionState.of((byte[]) answer.reply().get(0)))
        .doOnNext(found -> batch.forEach(read -> read.state = found));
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
