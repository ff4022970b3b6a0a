package dev.rekindle.internal.expiry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.ExpiryStats;
import dev.rekindle.HandlerOptions;
import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.DueSet.Claimed;
import dev.rekindle.internal.storage.DueSets;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.storage.Events;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Throttle;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One group's consumers on this instance, and what they have in common. Thread-safe. */
final class ConsumerGroup<K, V> implements ExpiryGroup<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(ConsumerGroup.class);

  final Expiries<K, V> cache;
  final Loop loop;
  final Events events;
  final HeldEvents held;
  final Set<Worker<K, V>> workers = ConcurrentHashMap.newKeySet();
  private final String name;
  private final Counters.Deliveries deliveries;
  private final Map<String, Throttle> parkingsByReason = new ConcurrentHashMap<>();

  /** The running sweeps. For the loop only. */
  private final Map<Agenda, DueSets> sweeps = new HashMap<>();

  ConsumerGroup(Expiries<K, V> cache, String name, Events events) {
    this.cache = cache;
    this.name = name;
    this.loop = cache.sweeps.loop;
    this.events = events;
    this.held = new HeldEvents(loop, events, cache.visibilityMillis);
    this.deliveries = cache.counters.deliveriesTo(name);
  }

  @Override
  public Flux<Expiration<K, V>> expirations() {
    return Flux.create(sink -> new EventStream<>(this, sink).start());
  }

  @Override
  public Disposable onExpiry(
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler, HandlerOptions options) {
    return new Worker<>(
            this, requireNonNull(handler, "handler"), requireNonNull(options, "options"))
        .start();
  }

  @Override
  public Flux<DeadLetter<K, V>> deadLetters() {
    return events
        .deadLetters()
        .<DeadLetter<K, V>>map(event -> new ParkedEvent<>(this, event))
        .as(cache::offTheLoop);
  }

  @Override
  public Mono<ExpiryStats> expiryStats() {
    return cache.offTheLoop(events.stats());
  }

  /** Emits whether this instance's handlers have an event in hand, or one that is due to come. */
  Mono<Boolean> handlersHaveWork() {
    return workers.isEmpty()
        ? Mono.just(false)
        : events
            .stats()
            // A step later, as a claim that was answered first is only then handed over.
            .publishOn(loop.scheduler())
            .map(stats -> stats.backlog() > 0 || workers.stream().anyMatch(Worker::hasWork));
  }

  /** Starts a sweep, which tells the consumer on the loop until the demand is closed. */
  void sweep(
      Demand demand,
      int maxAttempts,
      Consumer<Claimed> consumer,
      Consumer<RedisSetupException> onMistake) {
    Disposable wanted = cache.groups.want(name);
    Sweep sweep = cache.sweeps.create(demand, onMistake);
    DueSets sets = cache.setsOf(events, maxAttempts);
    loop.execute(() -> {
      sweeps.put(sweep.agenda(), sets);
      demand.closing().subscribe(null, null, wanted::dispose);
      cache
          .sweeps
          .run(sweep, sets)
          .doFinally(_ -> sweeps.remove(sweep.agenda()))
          .subscribe(consumer, Loop::dropped);
    });
  }

  /** Returns null for an event that must be {@linkplain #reject rejected}. Runs user code. */
  @Nullable Delivery<K, V> decode(Event event, long claimedAt) {
    K key = cache.encoding.decode(event.receipt().key());
    V value = cache.encoding.decode(event.entry());
    if (key == null || value == null) {
      return null;
    }
    if (event.receipt().isFirst()) {
      long lag = claimedAt - event.entry().deadline();
      cache.counters.sweepLagMillis.lazySet(lag);
      deliveries.lagMillis.lazySet(lag);
    }
    cache.counters.expirations.increment();
    deliveries.count.increment();
    return new Delivery<>(this, event, key, value);
  }

  /** Parks what is damaged, and leaves another release's event for it. For the loop only. */
  void reject(Event event, Completion completion) {
    Event.Receipt receipt = event.receipt();
    held.forget(receipt);
    Completion logged = loggingParked(Events.UNDECODABLE, null, completion);
    if (cache.encoding.knowsSchemaOf(event.entry())) {
      events.park(receipt, Events.UNDECODABLE, "its key or value cannot be decoded", logged);
    } else {
      String message = "no consumer reads schema version " + event.entry().schemaVersion();
      events.passOver(receipt, message, thenLookFor(receipt, logged));
    }
  }

  /** Returns the action, for the loop, that parks an event for its handler's error. */
  Consumer<Completion> parking(Event.Receipt receipt, Throwable cause) {
    String reason = cause.getClass().getName();
    String message = requireNonNullElse(cause.getMessage(), "");
    return done -> events.park(receipt, reason, message, loggingParked(reason, cause, done));
  }

  /** For the loop only. */
  void abandon(Event event, Completion completion) {
    String message = "its last " + event.lapses() + " consumers died or stalled";
    events.park(
        event.receipt(), "abandoned", message, loggingParked("abandoned", null, completion));
  }

  private Completion loggingParked(String reason, @Nullable Throwable cause, Completion next) {
    return Completion.of(
        outcome -> {
          if (outcome.code() == Events.PARKED) {
            // The cause is the application's, and so is the code that prints it.
            cache.handoff.execute(() -> logParked(reason, cause));
          }
          next.done(outcome);
        },
        next::failed);
  }

  private void logParked(String reason, @Nullable Throwable cause) {
    parkingsByReason
        .computeIfAbsent(reason, _ -> new Throttle())
        .occurred(times ->
            LOG.warn(
                "{} expiry event(s) of {} were parked as dead letters for: {}",
                times,
                this,
                reason,
                cause));
  }

  /** Stands in for the push that tells of an event's next delivery, where there are none. */
  Completion thenLookFor(Event.Receipt receipt, Completion next) {
    return Completion.of(
        outcome -> {
          sweeps.forEach((agenda, sets) -> agenda.fed(sets.pendingSetOf(receipt.key())));
          next.done(outcome);
        },
        next::failed);
  }

  @Override
  public String toString() {
    String ofCache = "cache \"" + cache.name + "\"";
    return name.equals(DEFAULT) ? ofCache : "group \"" + name + "\" of " + ofCache;
  }
}
