package dev.rekindle.internal.expiry;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Expiration;
import dev.rekindle.HandlerOptions;
import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.DueSet.Claimed;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.storage.Events;
import dev.rekindle.internal.support.Invocation;
import dev.rekindle.internal.support.Throttle;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * Runs an {@code onExpiry} handler: keeps its claims alive, and acknowledges, retries or parks each
 * event. Thread-safe.
 *
 * <p>It claims an event for each free slot, and ahead of that as many as it has just finished. So
 * quick handlers do not idle for a round trip, and slow ones keep nothing from other instances.
 *
 * <pre>
 * WAITING --a slot is free--> RUNNING --the handler ends or times out--> ENDED, and then recorded
 *    `--------------------------`--disposed of, or has waited too long--> ENDED, and handed back
 * </pre>
 */
final class Worker<K, V> implements Disposable {
  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  private static final int MOST_AHEAD = 1024;
  private static final long LONGEST_WAIT_MILLIS = 1_000;
  private static final long LONGEST_REVIEW_MILLIS = 250;
  private static final long RECORD_RETRY_MILLIS = 250;

  /** An event that kills its consumers may not do so for all the hours of its attempts. */
  private static final int MOST_LAPSES = 10;

  private enum State {
    WAITING,
    RUNNING,
    ENDED
  }

  private final ConsumerGroup<K, V> group;
  private final Events events;
  private final Loop loop;
  private final Function<? super Expiration<K, V>, ? extends Mono<?>> handler;
  private final HandlerOptions options;
  private final Backoff backoff;
  private final long visibilityMillis;
  private final long reviewMillis;
  private final Executor handlerThreads;
  private final Semaphore slots;
  private final Queue<Job> waiting = new ConcurrentLinkedQueue<>();

  /** Has every job that has not ended, and for a while some that have. */
  private final Queue<Job> jobs = new ConcurrentLinkedQueue<>();

  private final Disposable.Swap untilClosed = Disposables.swap();
  private final Map<Class<?>, Throttle> failuresByClass = new ConcurrentHashMap<>();
  private final Throttle refusals = new Throttle();

  // The loop's.
  private final Demand demand;
  private final RecentCount finished = new RecentCount();
  private int inHand;
  private int unrecorded;
  private boolean reviewDue;

  Worker(
      ConsumerGroup<K, V> group,
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler,
      HandlerOptions options) {
    Scheduler scheduler = group.cache.scheduler;
    this.group = group;
    this.events = group.events;
    this.loop = group.loop;
    this.handler = handler;
    this.options = options;
    this.backoff = new Backoff(options.firstBackoff().toMillis(), options.maxBackoff().toMillis());
    this.visibilityMillis = group.cache.visibilityMillis;
    this.reviewMillis =
        Math.clamp(
            Math.min(visibilityMillis, options.timeout().toMillis()) / 8, 1, LONGEST_REVIEW_MILLIS);
    this.handlerThreads = scheduler == null ? group.cache.handoff : scheduler::schedule;
    this.slots = new Semaphore(options.concurrency());
    this.demand = group.cache.sweeps.demand(this::room);
  }

  Disposable start() {
    group.workers.add(this);
    group.sweep(demand, options.maxAttempts(), this::accept, this::logRefusal);
    untilClosed.replace(group.cache.sweeps.closing.subscribe(null, null, this::dispose));
    return this;
  }

  @Override
  public void dispose() {
    untilClosed.dispose();
    group.workers.remove(this);
    loop.execute(demand::close);
    jobs.forEach(Job::abort);
  }

  @Override
  public boolean isDisposed() {
    return untilClosed.isDisposed();
  }

  /** For the loop only. */
  boolean hasWork() {
    return unrecorded > 0;
  }

  private void logRefusal(RedisSetupException mistake) {
    refusals.occurred(_ ->
        LOG.error(
            "Expiries of {} cannot be handled until this is fixed: {}",
            group,
            mistake.getMessage()));
  }

  private long room() {
    long slotsAndAhead =
        (long) options.concurrency() + Math.min(MOST_AHEAD, finished.get(loop.millis()));
    return Math.min(slotsAndAhead - inHand, 2L * MOST_AHEAD - (unrecorded - inHand));
  }

  private void accept(Claimed claimed) {
    long now = loop.millis();
    inHand += claimed.events().size();
    unrecorded += claimed.events().size();
    for (Event event : claimed.events()) {
      Job job = new Job(event, claimed.now(), now);
      jobs.add(job);
      if (isDisposed()) {
        job.handBack(State.WAITING);
      } else if (isAbandoned(event)) {
        job.end(State.WAITING, done -> group.abandon(event, done));
      } else {
        waiting.add(job);
      }
    }
    fillSlots();
    reviewLater();
  }

  /** After two lapses, the last was a suspect's, which {@code redeliver.lua} delivers alone. */
  private boolean isAbandoned(Event event) {
    return event.lapses() >= MOST_LAPSES
        || (event.lapses() >= 2 && event.receipt().attempt() > options.maxAttempts());
  }

  private void fillSlots() {
    while (!waiting.isEmpty() && !isDisposed() && slots.tryAcquire()) {
      Job job = waiting.poll();
      if (job == null || !job.begin()) {
        slots.release();
      }
    }
  }

  /** One timer serves all jobs, as one for each would cost more than a quick handler. */
  private void reviewLater() {
    if (!reviewDue && inHand > 0) {
      reviewDue = true;
      loop.after(
          reviewMillis,
          () -> {
            reviewDue = false;
            long now = loop.millis();
            jobs.forEach(job -> job.review(now));
            jobs.removeIf(Job::hasEnded);
            waiting.removeIf(Job::hasEnded);
            reviewLater();
          });
    }
  }

  /** One event, from its claim until its outcome is recorded. */
  private final class Job extends Invocation<Object> implements Runnable {
    private final AtomicReference<State> state = new AtomicReference<>(State.WAITING);
    private final Event.Receipt receipt;
    private final long claimedAt;
    private final long arrivedAt;
    private volatile @Nullable Event event;
    private volatile @Nullable Delivery<K, V> delivery;
    private volatile long calledAt = Long.MAX_VALUE;

    /** The loop's. */
    private long extendedAt;

    Job(Event event, long claimedAt, long now) {
      this.event = event;
      this.receipt = event.receipt();
      this.claimedAt = claimedAt;
      this.arrivedAt = now;
      this.extendedAt = now;
    }

    boolean hasEnded() {
      return state.get() == State.ENDED;
    }

    /** Returns whether it has taken the slot. */
    boolean begin() {
      if (!state.compareAndSet(State.WAITING, State.RUNNING)) {
        return false;
      }
      if (group.cache.scheduler != null) {
        // A scheduler may run a task on its caller: the loop, or the stack of the last handler.
        group.cache.handoff.execute(this::submit);
      } else {
        submit();
      }
      return true;
    }

    private void submit() {
      try {
        // Each handler is a task of its own, so one that blocks holds up no other.
        handlerThreads.execute(this);
      } catch (RejectedExecutionException e) {
        group.cache.handoff.execute(() -> onFailure(e));
      }
    }

    @Override
    public void run() {
      Event claimed = event;
      if (claimed == null || hasEnded()) {
        return;
      }
      calledAt = loop.millis();
      Delivery<K, V> decoded = group.decode(claimed, claimedAt);
      if (decoded == null) {
        end(State.RUNNING, done -> group.reject(claimed, done));
      } else if (!hasEnded()) {
        delivery = decoded;
        start(Mono.defer(() -> handler.apply(decoded)));
      }
    }

    @Override
    protected void onResult(@Nullable Object result) {
      Delivery<K, V> handled = delivery;
      end(
          State.RUNNING,
          handled != null && handled.isPostponed()
              ? done -> done.done(Completion.Outcome.DONE)
              : done -> events.acknowledge(receipt, done));
    }

    @Override
    protected void onFailure(Throwable error) {
      int attempt = receipt.attempt();
      failuresByClass
          .computeIfAbsent(error.getClass(), _ -> new Throttle())
          .occurred(times ->
              LOG.warn(
                  "An expiry handler of {} failed {} time(s), last at attempt {}",
                  group,
                  times,
                  attempt,
                  error));
      end(
          State.RUNNING,
          attempt >= options.maxAttempts()
              ? group.parking(receipt, error)
              : done ->
                  events.retry(receipt, backoff.after(attempt), group.thenLookFor(receipt, done)));
    }

    /** On the loop, where an extension cannot come after the outcome. */
    void review(long now) {
      if (hasEnded() || (now - arrivedAt > LONGEST_WAIT_MILLIS && handBack(State.WAITING))) {
        return;
      }
      if (calledAt <= now - options.timeout().toMillis() && !isDisposed()) {
        disposeOn(group.cache.handoff);
        group.cache.handoff.execute(
            () -> onFailure(new TimeoutException("the handler ran for over " + options.timeout())));
      } else if (now - extendedAt >= visibilityMillis / 3) {
        extendedAt = now;
        events.extend(receipt, visibilityMillis, Completion.IGNORED);
      }
    }

    void abort() {
      if (handBack(State.WAITING) || handBack(State.RUNNING)) {
        dispose();
      }
    }

    boolean handBack(State from) {
      return end(from, done -> events.handBack(receipt, done));
    }

    /** Returns false if it was in another state. */
    boolean end(State from, Consumer<Completion> outcome) {
      if (!state.compareAndSet(from, State.ENDED)) {
        return false;
      }
      loop.execute(() -> ended(from == State.RUNNING, outcome));
      if (from == State.RUNNING) {
        slots.release();
        fillSlots();
      }
      return true;
    }

    private void ended(boolean ran, Consumer<Completion> outcome) {
      long now = loop.millis();
      Event claimed = requireNonNull(event);
      event = null;
      delivery = null;
      inHand--;
      if (ran) {
        finished.increment(now);
      }
      while (!jobs.isEmpty() && jobs.element().hasEnded()) {
        jobs.remove();
      }
      demand.changed();
      record(outcome, Demand.counts(claimed) ? claimed : null, now + visibilityMillis);
    }

    /** If the outcome cannot be recorded, the event returns after its visibility timeout. */
    private void record(Consumer<Completion> outcome, @Nullable Event counted, long giveUpAt) {
      outcome.accept(
          Completion.of(
              _ -> recorded(counted),
              failure -> {
                if (failure instanceof RedisUnavailableException && loop.millis() < giveUpAt) {
                  loop.after(RECORD_RETRY_MILLIS, () -> record(outcome, counted, giveUpAt));
                } else {
                  recorded(counted);
                }
              }));
    }

    private void recorded(@Nullable Event counted) {
      unrecorded--;
      if (counted != null) {
        demand.finished(counted);
      }
      demand.changed();
    }
  }
}
