package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.HandlerOptions;
import dev.rekindle.Rekindle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** How {@code onExpiry} runs, retries and gives up on a handler. */
@ParameterizedClass
@EnumSource(names = {"STANDALONE", "CLUSTER"})
class HandlerTest extends ExpiryFixture {
  private final ExpiringCache<String, String> cache = expiring().build();
  private final Inbox<Expiration<String, String>> calls = new Inbox<>();

  HandlerTest(Topology topology) {
    super(topology);
  }

  private Mono<Void> recordThen(Expiration<String, String> event, Mono<Void> outcome) {
    calls.add(event);
    return outcome;
  }

  private static Mono<Void> failure() {
    return Mono.error(new IllegalStateException("the database is down"));
  }

  @Test
  void aHandledEventIsAcknowledged() {
    putDue(cache, keys(500));

    cache.onExpiry(event -> recordThen(event, Mono.empty()));

    assertThat(calls.next(500))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys(500));
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void noMoreEventsAreHeldThanTheConcurrency() {
    putDue(cache, keys(40));
    Sinks.Empty<Void> gate = Sinks.empty();

    cache.onExpiry(event -> recordThen(event, gate.asMono()), 4);

    calls.next(4);
    letPass(Duration.ofMillis(120));
    assertThat(calls.unread()).isEmpty();
    assertWork(cache, 36, 4, 0);
    gate.tryEmitEmpty().orThrow();
    eventually(() -> assertNoWork(cache));
    assertThat(calls.unread()).hasSize(36);
  }

  @Test
  void eventsThatWereClaimedAheadGoBackWhenHandlersStall() {
    putDue(cache, keys(3_000));
    AtomicInteger started = new AtomicInteger();

    cache.onExpiry(_ -> started.incrementAndGet() <= 2_000 ? Mono.empty() : Mono.never(), 4);

    eventually(() -> assertWork(cache, 996, 4, 0));
    assertThat(claim(expiring().build(), 996)).allMatch(event -> event.attempt() == 1);
    assertThat(started).hasValue(2_004);
  }

  @Test
  void handlersThatFailThrowOrReturnNullHarmNoOtherEvent() {
    putDue(cache, List.of("fails", "throws", "null"));
    putDue(cache, keys(20));

    cache.onExpiry(
        event ->
            switch (event.key()) {
              case "fails" -> failure();
              case "throws" -> throw new UnsupportedOperationException();
              case "null" -> null;
              default -> recordThen(event, Mono.empty());
            },
        QUICK_RETRIES.withMaxAttempts(2).withConcurrency(1));

    eventually(() -> assertWork(cache, 0, 0, 3));
    assertThat(calls.unread())
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys(20));
  }

  @Test
  void aHandlerThatThrowsALinkageErrorDoesNotStopTheWorker() {
    putDue(cache, keys(3));

    cache.onExpiry(
        event -> {
          throw new NoClassDefFoundError("com/example/Mailer");
        },
        QUICK_RETRIES.withMaxAttempts(1).withConcurrency(1));

    eventually(() -> assertWork(cache, 0, 0, 3));
  }

  @Test
  void aFailedEventIsRetriedUntilItsHandlerSucceeds() {
    putDue(cache, List.of("order"));

    cache.onExpiry(
        event -> recordThen(event, event.attempt() < 3 ? failure() : Mono.empty()), QUICK_RETRIES);

    assertThat(calls.next(3)).extracting(Expiration::attempt).containsExactly(1, 2, 3);
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void theBackOffDoublesUpToItsMaximum() {
    putDue(cache, List.of("order"));
    HandlerOptions options = HandlerOptions.defaults().withBackoff(HOUR, Duration.ofHours(5));
    cache.onExpiry(event -> recordThen(event, failure()), options);

    int attempt = 0;
    for (int hours : new int[] {1, 2, 4, 5, 5}) {
      assertThat(calls.next().attempt()).isEqualTo(++attempt);
      Duration backOff = Duration.ofHours(hours);
      eventually(() ->
          assertThat(stored.untilRedelivery())
              .isBetween(backOff.minus(PATIENCE), backOff.plusMillis(1)));
      assertWork(cache, 0, 1, 0);
      stored.age(backOff);
    }
  }

  @Test
  void aSlowHandlersClaimIsKeptAlive() {
    Duration visibility = Duration.ofMillis(1500);
    ExpiringCache<String, String> slow = expiring().visibilityTimeout(visibility).build();
    putDue(cache, List.of("order"));
    Sinks.Empty<Void> done = Sinks.empty();
    slow.onExpiry(event -> recordThen(event, done.asMono()), 1);
    calls.next();

    // With no competing consumer, a renewal that a busy machine delays still counts.
    letPass(visibility);
    eventually(() -> assertWork(cache, 0, 1, 0));

    done.tryEmitEmpty().orThrow();
    eventually(() -> assertNoWork(cache));
    assertThat(calls.unread()).isEmpty();
  }

  @Test
  void aHungHandlerIsCancelledAndCountsAsFailed() {
    putDue(cache, List.of("order"));
    Inbox<Integer> cancelled = new Inbox<>();

    cache.onExpiry(
        event -> Mono.never().doOnCancel(() -> cancelled.add(event.attempt())),
        QUICK_RETRIES.withMaxAttempts(2).withTimeout(Duration.ofMillis(30)));

    assertThat(cancelled.next(2)).containsExactly(1, 2);
    eventually(() -> assertWork(cache, 0, 0, 1));
    assertThat(await(cache.deadLetters().map(DeadLetter::reason).single()))
        .isEqualTo(TimeoutException.class.getName());
  }

  @Test
  void disposingCancelsRunningHandlersAndHandsTheirEventsBack() {
    putDue(cache, keys(5));
    Inbox<String> cancelled = new Inbox<>();
    Disposable worker =
        cache.onExpiry(event ->
            Mono.never()
                .doOnRequest(demand -> calls.add(event))
                .doOnCancel(() -> cancelled.add(event.key())));
    calls.next(5);

    worker.dispose();

    assertThat(cancelled.next(5)).containsExactlyInAnyOrderElementsOf(keys(5));
    assertThat(claim(expiring().build(), 5))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys(5));
  }

  @Test
  void aHandlerMayWriteItsOwnKeyAgain() {
    await(cache.put("reminder", "", stored.now()));

    cache.onExpiry(event ->
        event.value().length() < 3
            ? cache.put(event.key(), event.value() + "!", Duration.ofMillis(1))
            : recordThen(event, Mono.empty()));

    assertThat(calls.next().value()).isEqualTo("!!!");
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void handlersRunOnTheCachesScheduler() {
    Scheduler scheduler = Schedulers.newSingle("handlers");
    closeLater(scheduler::dispose);
    Inbox<String> threads = new Inbox<>();
    putDue(cache, List.of("order"));

    expiring()
        .emitOn(scheduler)
        .build()
        .onExpiry(event -> Mono.fromRunnable(() -> threads.add(Thread.currentThread().getName())));

    assertThat(threads.next()).startsWith("handlers");
  }

  @Test
  void aHandlerThatBlocksOnItsSchedulerHoldsUpNoOther() {
    putDue(cache, keys(3));
    Phaser allRunning = new Phaser(3);
    closeLater(allRunning::forceTermination);

    expiring()
        .emitOn(Schedulers.boundedElastic())
        .build()
        .onExpiry(event -> Mono.fromCallable(allRunning::arriveAndAwaitAdvance), 3);

    eventually(() -> assertNoWork(cache));
  }

  @Test
  void closingHandsRunningEventsBackWithoutUsingUpAnAttempt() {
    putDue(cache, keys(5));
    Rekindle leaving = newInstance();
    expiringOn(leaving).build().onExpiry(event -> recordThen(event, Mono.never()));
    calls.next(5);

    leaving.close();

    assertThat(claim(cache, 5)).extracting(Expiration::attempt).containsOnly(1);
  }
}
