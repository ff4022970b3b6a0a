package dev.rekindle.internal.expiry;

import dev.rekindle.Expiration;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.DueSet.Claimed;
import dev.rekindle.internal.storage.Event;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;

/**
 * One subscription to {@code expirations()}: turns its requests into a sweep's demand, and the
 * sweep's claims into events. Its fields are the loop's.
 */
final class EventStream<K, V> {
  /** Bounds what waits for the subscriber's thread, whatever it requests. */
  private static final int MOST_QUEUED = 1024;

  /** Below this size, a claim's fixed cost outweighs what taking turns gains. */
  private static final int SMALLEST_TURN = 64;

  private final ConsumerGroup<K, V> group;
  private final Loop loop;
  private final FluxSink<Expiration<K, V>> sink;
  private final Demand demand;

  /** Unlike {@code publishOn}, it prefetches nothing, so nothing is claimed ahead of demand. */
  private final Scheduler.Worker userThread;

  /** The cache's scheduler may run a task on its caller, so only the user thread gives it any. */
  private final Scheduler.@Nullable Worker scheduled;

  /** Requests that are not yet added to {@link #requested}. The only field for any thread. */
  private final AtomicLong newRequests = new AtomicLong();

  private long requested;
  private long mostRequested;
  private int queued;

  EventStream(ConsumerGroup<K, V> group, FluxSink<Expiration<K, V>> sink) {
    this.group = group;
    this.loop = group.loop;
    this.sink = sink;
    this.userThread = group.cache.handoff.serialWorker();
    this.scheduled = group.cache.scheduler == null ? null : group.cache.scheduler.createWorker();
    this.demand = group.cache.sweeps.demand(this::room);
  }

  /**
   * Only a third of the subscriber's demand is claimed at a time, so that Redis works on one third
   * while the next is decoded and the last acknowledged. Claims that are sent together are answered
   * together, and Redis and the JVM would then each idle while the other works.
   */
  private long room() {
    long turn = Math.max(SMALLEST_TURN, Math.ceilDiv(mostRequested, 3));
    return Math.min(Math.min(requested, turn), MOST_QUEUED - queued);
  }

  void start() {
    group.sweep(demand, 0, this::accept, mistake -> end(() -> sink.error(mistake)));
    Disposable untilClosed =
        group.cache.sweeps.closing.subscribe(
            null, null, () -> loop.execute(() -> end(sink::complete)));
    sink.onRequest(this::request);
    sink.onDispose(() -> {
      untilClosed.dispose();
      loop.execute(() -> end(() -> {}));
    });
  }

  private void request(long count) {
    if (newRequests.getAndAccumulate(count, Operators::addCap) == 0) {
      loop.execute(() -> {
        requested = Operators.addCap(requested, newRequests.getAndSet(0));
        mostRequested = Math.max(mostRequested, requested);
        demand.changed();
      });
    }
  }

  private void end(Runnable signal) {
    if (!demand.isClosed()) {
      demand.close();
      emit(signal, List.of());
      if (scheduled != null) {
        emit(scheduled::dispose, List.of());
      }
    }
  }

  /** If the scheduler refuses the signal, the stream fails and its events are handed back. */
  private void emit(Runnable signal, List<Event> events) {
    Scheduler.Worker next = scheduled;
    userThread.schedule(
        next == null
            ? signal
            : () -> {
              try {
                next.schedule(signal);
              } catch (RejectedExecutionException e) {
                loop.execute(() -> events.forEach(this::handBack));
                sink.error(e);
              }
            });
  }

  private void accept(Claimed claimed) {
    List<Event> events = claimed.events();
    group.held.hold(events);
    queued += events.size();
    requested -= requested == Long.MAX_VALUE ? 0 : events.size();
    if (demand.isClosed()) {
      events.forEach(this::handBack);
    } else {
      emit(() -> deliver(claimed), events);
    }
  }

  private void deliver(Claimed claimed) {
    claimed.events().forEach(event -> Loop.run(() -> deliver(event, claimed.now())));
    loop.execute(() -> {
      queued -= claimed.events().size();
      claimed.events().forEach(demand::finished);
    });
  }

  private void deliver(Event event, long claimedAt) {
    if (sink.isCancelled()) {
      loop.execute(() -> handBack(event));
      return;
    }
    Delivery<K, V> delivery = group.decode(event, claimedAt);
    if (delivery != null) {
      sink.next(delivery);
    } else {
      // If this fails, the event returns after the visibility timeout and is tried again.
      loop.execute(() -> group.reject(event, Completion.IGNORED));
      request(1);
    }
  }

  private void handBack(Event event) {
    group.held.forget(event.receipt());
    group.events.handBack(event.receipt(), Completion.IGNORED);
  }
}
