package dev.rekindle.internal.expiry;

import dev.rekindle.Expiration;
import dev.rekindle.HandlerOptions;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.storage.Event;
import dev.rekindle.internal.support.Invocation;
import dev.rekindle.internal.support.Throttle;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.retry.Retry;

/**
 * Runs an {@code onExpiry} handler: keeps its claims alive, and acknowledges, retries or parks each
 * event.
 */
final class Worker<K, V> {
  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  private static final Duration SETTLE_RETRY = Duration.ofMillis(250);
  private static final Duration RESUBSCRIBE = Duration.ofSeconds(1);

  private final Expiries<K, V> expiries;
  private final Loop loop;
  private final HeldEvents held;
  private final Function<? super Expiration<K, V>, ? extends Mono<?>> handler;
  private final HandlerOptions options;
  private final Backoff backoff;
  private final Retry whileHeld;

  /**
   * The events whose handlers run. One leaves before its outcome is queued for the loop, where
   * claims are extended, so no extension can follow and undo a retry's back-off.
   */
  private final Set<Event.Receipt> running = ConcurrentHashMap.newKeySet();

  private final AtomicInteger unrecorded = new AtomicInteger();
  private final Throttle warnings = new Throttle();
  private final Throttle refusals = new Throttle();

  Worker(
      Expiries<K, V> expiries,
      Function<? super Expiration<K, V>, ? extends Mono<?>> handler,
      HandlerOptions options) {
    this.expiries = expiries;
    this.loop = expiries.loop;
    this.held = expiries.held;
    this.handler = handler;
    this.options = options;
    this.backoff = new Backoff(options.firstBackoff().toMillis(), options.maxBackoff().toMillis());
    this.whileHeld =
        Retry.fixedDelay(expiries.visibilityMillis / SETTLE_RETRY.toMillis(), SETTLE_RETRY)
            .scheduler(loop.scheduler())
            .filter(RedisUnavailableException.class::isInstance);
  }

  Disposable start(Mono<Void> closing) {
    Flux<Void> keepAlive =
        Flux.interval(
                Duration.ofMillis(Math.max(1, expiries.visibilityMillis / 3)), loop.scheduler())
            .doOnNext(tick -> loop.execute(() -> running.forEach(held::extend)))
            .thenMany(Flux.empty());
    Flux<Void> work =
        expiries
            .deliveries(null)
            .doOnError(this::logRefusal)
            .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, RESUBSCRIBE).scheduler(loop.scheduler()))
            .flatMap(this::handle, options.concurrency(), 1);
    return Flux.merge(keepAlive, work).takeUntilOther(closing).subscribe(null, Loop::dropped);
  }

  private void logRefusal(Throwable failure) {
    refusals.occurred(times ->
        LOG.error(
            "Expiries of cache \"{}\" cannot be handled until this is fixed: {}",
            expiries.cacheName,
            failure.getMessage()));
  }

  private Mono<Void> handle(Expiries<K, V>.Delivered event) {
    Event.Receipt receipt = event.receipt;
    if (receipt.attempt() > options.maxAttempts()) {
      // Its earlier consumers never reported back; it may be what stopped them.
      return settle(expiries.park(receipt, "abandoned"));
    }
    return Mono.create(
        slot -> new Handling(receipt, slot).run(Mono.defer(() -> handler.apply(event))));
  }

  /**
   * One event's handling. It holds a slot of the concurrency until its handler ends, or, if Redis
   * is behind, until its outcome is recorded.
   */
  private final class Handling extends Invocation<Object> {
    private final Event.Receipt receipt;
    private final MonoSink<Void> slot;

    Handling(Event.Receipt receipt, MonoSink<Void> slot) {
      this.receipt = receipt;
      this.slot = slot;
    }

    void run(Mono<?> work) {
      running.add(receipt);
      slot.onCancel(this::abort);
      Runnable call =
          () -> {
            if (!isDisposed()) {
              start(work.timeout(options.timeout(), expiries.userThread));
            }
          };
      try {
        // Each handler is a task of its own, so one that blocks holds up no other.
        Objects.requireNonNullElse(expiries.scheduler, expiries.userThread).schedule(call);
      } catch (RejectedExecutionException e) {
        onFailure(e);
      }
    }

    private void abort() {
      dispose();
      finish(Mono.fromRunnable(() -> loop.execute(() -> held.handBack(receipt))));
    }

    @Override
    protected void onResult(@Nullable Object result) {
      finish(held.acknowledge(receipt));
    }

    @Override
    protected void onFailure(Throwable error) {
      finish(afterFailure(receipt, error));
    }

    private void finish(Mono<Void> outcome) {
      if (running.remove(receipt)) {
        // Recording this outcome and claiming the next event then share a round trip.
        boolean freesSlot = unrecorded.incrementAndGet() <= options.concurrency();
        settle(outcome)
            .subscribe(
                null,
                null,
                () -> {
                  unrecorded.decrementAndGet();
                  if (!freesSlot) {
                    slot.success();
                  }
                });
        if (freesSlot) {
          slot.success();
        }
      }
    }
  }

  private Mono<Void> afterFailure(Event.Receipt receipt, Throwable error) {
    boolean last = receipt.attempt() >= options.maxAttempts();
    warnings.occurred(times ->
        LOG.warn(
            "An expiry handler of cache \"{}\" failed {} time(s), last at attempt {}",
            expiries.cacheName,
            times,
            receipt.attempt(),
            error));
    return last
        ? expiries.park(receipt, error.getClass().getName())
        : expiries.retryAfter(receipt, backoff.after(receipt.attempt()));
  }

  /** If the outcome cannot be recorded, the event returns after its visibility timeout. */
  private Mono<Void> settle(Mono<Void> outcome) {
    return outcome.onErrorResume(first -> outcome.retryWhen(whileHeld).onErrorComplete());
  }
}
