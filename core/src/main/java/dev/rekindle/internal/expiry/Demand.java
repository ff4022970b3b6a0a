package dev.rekindle.internal.expiry;

import dev.rekindle.internal.storage.Event;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Sinks;

/**
 * A sweep's backpressure. A claim is sent only with a share of what the consumer has room for: in
 * events, in bytes, and for one suspect at a time. Shares are granted in the order of asking, so no
 * set's backlog holds up another. For the loop only.
 */
final class Demand {
  /** Smaller values are bounded by their number. */
  private static final int COUNTED_BYTES = 2048;

  private static final int FEWEST_BESIDE_ANOTHER = 128;

  /**
   * Leave to send one claim.
   *
   * @param bytes the size of the largest entry that it may take
   */
  record Share(int events, int bytes, boolean suspect) {}

  private record Waiter(Share asked, MonoSink<Share> sink) {}

  private final LongSupplier consumerRoom;
  private final long byteLimit;
  private final Executor afterTurn;
  private final ArrayDeque<Waiter> waiters = new ArrayDeque<>();
  private final ArrayDeque<Waiter> forSuspects = new ArrayDeque<>();
  private final Sinks.Empty<Void> closing = Sinks.empty();
  private Runnable onRoom = () -> {};
  private int claiming;
  private long bytes;
  private boolean suspectsTurnTaken;
  private @Nullable Event suspect;
  private boolean grantDue;
  private boolean closed;

  /**
   * Creates it.
   *
   * @param consumerRoom how many more events the consumer would take now
   * @param afterTurn runs a task once requests that came together have been added up
   */
  Demand(LongSupplier consumerRoom, long byteLimit, Executor afterTurn) {
    this.consumerRoom = consumerRoom;
    this.byteLimit = byteLimit;
    this.afterTurn = afterTurn;
  }

  /** Returns whether {@link #finished} must be called for an event. Thread-safe. */
  static boolean counts(Event event) {
    return event.lapses() > 0 || weightOf(event) > 0;
  }

  private static int weightOf(Event event) {
    int size = event.entry().payload().length;
    return size < COUNTED_BYTES ? 0 : size;
  }

  /** Returns how many events no claim has a share for. */
  long room() {
    return closed ? 0 : Math.max(0, consumerRoom.getAsLong() - claiming);
  }

  /** Returns whether a claim would be sent now, or as soon as those under way have ended. */
  boolean exists() {
    return !closed && consumerRoom.getAsLong() > 0;
  }

  void onRoom(Runnable listener) {
    onRoom = listener;
  }

  /** Emits a share of at least one event and at most the one asked for, or nothing once closed. */
  Mono<Share> share(Share asked) {
    return Mono.create(sink -> {
      if (closed) {
        sink.success();
      } else {
        (asked.suspect ? forSuspects : waiters).add(new Waiter(asked, sink));
        changed();
      }
    });
  }

  /** Ends a share. The consumer must count the events before the turn ends. */
  void claimed(Share share, List<Event> events) {
    claiming -= share.events;
    bytes -= share.bytes;
    for (Event event : events) {
      bytes += weightOf(event);
    }
    if (share.suspect) {
      suspect = events.isEmpty() ? null : events.getFirst();
      suspectsTurnTaken = suspect != null;
    }
    changed();
  }

  /** Takes in that the consumer is done with an event. */
  void finished(Event event) {
    bytes -= weightOf(event);
    if (event.equals(suspect)) {
      suspect = null;
      suspectsTurnTaken = false;
    }
    changed();
  }

  /** Takes in that the consumer may have more room. */
  void changed() {
    if (!grantDue) {
      grantDue = true;
      afterTurn.execute(this::grant);
    }
  }

  private void grant() {
    grantDue = false;
    if (!suspectsTurnTaken && !forSuspects.isEmpty()) {
      suspectsTurnTaken = true;
      waiters.add(forSuspects.remove());
    }
    while (!waiters.isEmpty()
        && isWorthAClaim(waiters.element().asked)
        && fits(waiters.element().asked.bytes)) {
      Waiter next = waiters.remove();
      Share share =
          new Share(
              (int) Math.min(next.asked.events, room()), next.asked.bytes, next.asked.suspect);
      claiming += share.events;
      bytes += share.bytes;
      next.sink.success(share);
    }
    onRoom.run();
  }

  /** While a claim is under way, room is left to add up, or claims would get ever smaller. */
  private boolean isWorthAClaim(Share asked) {
    return room() >= (claiming == 0 ? 1 : Math.min(asked.events, FEWEST_BESIDE_ANOTHER));
  }

  /** A value of any size fits by itself. */
  private boolean fits(int more) {
    return bytes == 0 || bytes + more <= byteLimit;
  }

  /** Grants nothing more. Claims under way still end. */
  void close() {
    closed = true;
    var _ = closing.tryEmitEmpty();
    for (ArrayDeque<Waiter> queue : List.of(waiters, forSuspects)) {
      while (!queue.isEmpty()) {
        queue.remove().sink.success();
      }
    }
  }

  boolean isClosed() {
    return closed;
  }

  Mono<Void> closing() {
    return closing.asMono();
  }
}
