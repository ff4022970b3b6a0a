package dev.rekindle.internal.expiry;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiryStats;
import dev.rekindle.HandlerOptions;
import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.engine.ThreadHandoff;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.storage.Events;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Session;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** A reliable cache's events: the stream, its handlers, and the dead letters. Thread-safe. */
public final class Expiries<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(Expiries.class);

  final String cacheName;
  final Loop loop;
  final HeldEvents held;
  final long visibilityMillis;
  final @Nullable Scheduler scheduler;
  final Scheduler userThread;
  private final ThreadHandoff handoff;
  private final Sweeps sweeps;
  private final Events events;
  private final Encoding<K, V> encoding;
  private final Counters counters;
  private final Set<Disposable> workers = ConcurrentHashMap.newKeySet();
  private final Set<Sweep> activeSweeps = new HashSet<>();
  private final Throttle parkings = new Throttle();

  public Expiries(
      Sweeps sweeps,
      ScriptEnvelope envelope,
      CacheSpec<K, V> spec,
      Encoding<K, V> encoding,
      Counters counters,
      ThreadHandoff handoff) {
    this.handoff = handoff;
    this.userThread = handoff.scheduler();
    this.cacheName = spec.name;
    this.visibilityMillis = spec.visibilityMillis;
    this.scheduler = spec.scheduler;
    this.sweeps = sweeps;
    this.loop = sweeps.router.loop();
    this.events = new Events(envelope);
    this.held = new HeldEvents(loop, events, visibilityMillis);
    this.encoding = encoding;
    this.counters = counters;
  }

  public Flux<Expiration<K, V>> expirations() {
    return deliveries(scheduler).map(delivery -> delivery);
  }

  Flux<Delivered> deliveries(@Nullable Scheduler emitOn) {
    return Flux.create(sink -> new Stream(sink, emitOn).start());
  }

  public Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, HandlerOptions options) {
    Disposable worker = new Worker<>(this, handler, options).start(sweeps.closing);
    workers.removeIf(Disposable::isDisposed);
    workers.add(worker);
    return worker;
  }

  /** Emits whether this instance's handlers have an event in hand, or one that is due to come. */
  public Mono<Boolean> handlersHaveWork() {
    return Mono.defer(() ->
        workers.stream().allMatch(Disposable::isDisposed)
            ? Mono.just(false)
            // A step later, as a claim that was answered first is only then handed over.
            : stats()
                .publishOn(loop.scheduler())
                .map(stats -> stats.backlog() > 0 || !held.isEmpty()));
  }

  public Flux<DeadLetter<K, V>> deadLetters() {
    return events.deadLetters().map(Parked::new);
  }

  public Mono<ExpiryStats> stats() {
    return events.stats();
  }

  /** Lets go of the events that consumers hold. For the loop only. */
  public void close() {
    held.releaseAll();
  }

  Mono<Void> retryAfter(Event.Receipt receipt, long millis) {
    return held.retryAfter(receipt, millis)
        .doOnSuccess(_ ->
            loop.execute(() -> activeSweeps.forEach(sweep -> sweep.retryPlanned(receipt.key()))));
  }

  Mono<Void> park(Event.Receipt receipt, String reason) {
    return held.park(receipt, reason)
        .doOnSuccess(done ->
            parkings.occurred(times ->
                LOG.warn(
                    "Cache \"{}\" parked {} expiry event(s) as dead letters, the last for: {}",
                    cacheName,
                    times,
                    reason)));
  }

  private <T> Mono<T> emitted(Mono<T> result) {
    return result.publishOn(requireNonNullElse(scheduler, userThread));
  }

  /** One subscription to the stream. */
  private final class Stream implements Sweep.Consumer {
    private final FluxSink<Delivered> sink;
    private final Sweep sweep = sweeps.create(visibilityMillis, this);

    /** Unlike {@code publishOn}, it prefetches nothing, so nothing is claimed ahead of demand. */
    private final Scheduler.Worker worker;

    Stream(FluxSink<Delivered> sink, @Nullable Scheduler emitOn) {
      this.sink = sink;
      this.worker = emitOn == null ? handoff.serialWorker() : emitOn.createWorker();
    }

    void start() {
      loop.execute(() -> {
        activeSweeps.add(sweep);
        sweep.start(sweeps.ticks);
      });
      Disposable untilClosed =
          sweeps.closing.subscribe(null, null, () -> loop.execute(() -> end(sink::complete)));
      sink.onRequest(count -> loop.execute(() -> sweep.request(count)));
      sink.onDispose(() -> {
        untilClosed.dispose();
        loop.execute(() -> end(() -> {}));
      });
    }

    private void end(Runnable signal) {
      activeSweeps.remove(sweep);
      if (!sweep.isStopped()) {
        sweep.stop();
        emit(signal);
        emit(worker::dispose);
      }
    }

    private void emit(Runnable signal) {

      try {
        worker.schedule(signal);
      } catch (RejectedExecutionException e) {
        sweep.stop();
        handoff.execute(() -> sink.error(e));
      }
    }

    @Override
    public int accept(DueSet.Claimed claimed) {
      held.hold(claimed.events());
      int count = claimed.events().size();
      if (sweep.isStopped()) {
        claimed.events().forEach(event -> held.handBack(event.receipt()));
      } else if (count > 0) {
        sweep.queued(count);
        emit(() -> {
          claimed.events().forEach(event -> Loop.run(() -> deliver(event, claimed.now())));
          loop.execute(() -> sweep.queued(-count));
        });
      }
      return count;
    }

    private void deliver(Event event, long claimedAt) {
      Event.Receipt receipt = event.receipt();
      if (sink.isCancelled()) {
        loop.execute(() -> held.handBack(receipt));
        return;
      }
      K key = encoding.decode(receipt.key());
      V value = encoding.decode(event.entry());
      if (key == null || value == null) {
        // If parking fails, the event returns after the visibility timeout and is tried again.
        park(receipt, "undecodable").onErrorComplete().subscribe();
        loop.execute(() -> sweep.request(1));
        return;
      }
      if (receipt.attempt() == 1) {
        counters.sweepLagMillis.lazySet(claimedAt - event.entry().deadline());
      }
      counters.expirations.increment();
      sink.next(new Delivered(key, value, event.entry().deadline(), receipt));
    }

    @Override
    public void check(Session session) {
      session.requireDurable();
    }

    @Override
    public void failed(RedisSetupException failure) {
      end(() -> sink.error(failure));
    }
  }

  final class Delivered implements Expiration<K, V> {
    final Event.Receipt receipt;
    private final K key;
    private final V value;
    private final long deadline;

    private Delivered(K key, V value, long deadline, Event.Receipt receipt) {
      this.key = key;
      this.value = value;
      this.deadline = deadline;
      this.receipt = receipt;
    }

    @Override
    public K key() {
      return key;
    }

    @Override
    public V value() {
      return value;
    }

    @Override
    public Instant deadline() {
      return Instant.ofEpochMilli(deadline);
    }

    @Override
    public int attempt() {
      return receipt.attempt();
    }

    @Override
    public Mono<Void> ack() {
      return emitted(held.acknowledge(receipt));
    }

    @Override
    public String toString() {
      return "Expiration[key=" + key + ", deadline=" + deadline() + ", attempt=" + attempt() + "]";
    }
  }

  private final class Parked implements DeadLetter<K, V> {
    private final Event event;

    Parked(Event event) {
      this.event = event;
    }

    @Override
    public Optional<K> key() {
      return Optional.ofNullable(encoding.decode(event.receipt().key()));
    }

    @Override
    public String rawKey() {
      return event.receipt().key().text();
    }

    @Override
    public Optional<V> value() {
      return Optional.ofNullable(encoding.decode(event.entry()));
    }

    @Override
    public byte[] payload() {
      return event.entry().payload().clone();
    }

    @Override
    public Instant deadline() {
      return Instant.ofEpochMilli(event.entry().deadline());
    }

    @Override
    public int attempts() {
      return event.receipt().attempt();
    }

    @Override
    public String reason() {
      return event.reason();
    }

    @Override
    public Mono<Boolean> requeue() {
      return change(events::requeue);
    }

    @Override
    public Mono<Boolean> discard() {
      return change(events::discard);
    }

    private Mono<Boolean> change(BiConsumer<Event.Receipt, Completion> action) {
      return emitted(
          Completion.toMono(loop, done -> action.accept(event.receipt(), done))
              .map(Completion.Outcome::applied));
    }
  }
}
