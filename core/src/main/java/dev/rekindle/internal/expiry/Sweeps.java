package dev.rekindle.internal.expiry;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.DueSet.Claimed;
import dev.rekindle.internal.storage.DueSets;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Router;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Connects one cache's sweeps to the clock and to Redis's pushes. */
public final class Sweeps {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeps.class);
  private static final Duration TICK = Duration.of(Agenda.TICK_MICROS, ChronoUnit.MICROS);
  private static final Duration RETRY = Duration.ofMillis(100);

  /** Each partition adds this to a set's rest, so that all have 1,000 visits a second. */
  private static final long REST_MILLIS_PER_PARTITION = 1;

  /** What one consumer may hold in large values, and its claims may expect. */
  private static final long BYTE_LIMIT = Math.max(4 << 20, Runtime.getRuntime().maxMemory() / 16);

  final Loop loop;
  final Mono<Void> closing;

  private final Flux<Long> ticks;
  private final Keyspace keyspace;
  private final ScriptEnvelope envelope;

  public Sweeps(
      Router router,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      Flux<Long> ticks,
      Mono<Void> closing) {

    this.loop = router.loop();
    this.keyspace = keyspace;
    this.envelope = envelope;
    this.ticks = ticks;
    this.closing = closing;
  }

  /**
   * Returns the ticks that all of a Rekindle's sweeps share. They run only while there is a sweep.
   */
  public static Flux<Long> ticks(Loop loop) {
    return Flux.interval(TICK, loop.scheduler()).onBackpressureDrop().share();
  }

  Demand demand(LongSupplier consumerRoom) {
    return new Demand(consumerRoom, BYTE_LIMIT, loop::flushLater);
  }

  Sweep create(Demand demand, Consumer<RedisSetupException> onMistake) {
    return new Sweep(ticks, new Agenda(loop.scheduler()), demand, onMistake);
  }

  /** Emits a sweep's claims, and keeps its agenda informed meanwhile. Subscribe on the loop. */
  Flux<Claimed> run(Sweep sweep, DueSets sets) {
    return Flux.using(() -> inform(sweep, sets), _ -> sweep.claims(), Disposable::dispose);
  }

  private Disposable inform(Sweep sweep, DueSets sets) {
    return keyspace
        .partitions()
        .all()
        .count()
        .doOnError(RedisSetupException.class, sweep.onMistake())
        .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, RETRY).scheduler(loop.scheduler()))
        .flatMapMany(_ ->
            resets(sweep.agenda())
                .switchMap(_ -> {
                  int partitions = sets.partitionCount();
                  sets.forgetGroups();
                  // Another instance may also have brought another tier table.
                  sweep.agenda().review(sets.all(), restMillis(sets, partitions));
                  return join(sets, partitions);
                }))
        .subscribe();
  }

  /** A group must exist even while its consumer has no demand, or others take its events. */
  private Flux<?> join(DueSets sets, int partitions) {
    Retry again =
        Retry.from(failures ->
            failures.concatMap(signal ->
                Mono.delay(
                    Duration.ofMillis(Sweep.retryMillisAfter(signal.failure())),
                    loop.scheduler())));
    return Flux.range(0, partitions)
        .flatMap(partition -> sets.join(partition).retryWhen(again), Math.max(1, partitions));
  }

  private static long restMillis(DueSets sets, long partitions) {
    return sets.yieldEvents()
        ? Math.min(TICK.toMillis(), REST_MILLIS_PER_PARTITION * partitions)
        : TICK.toMillis();
  }

  /** Tells the agenda of pushes. Emits at once, and then whenever anything may have changed. */
  private Flux<Boolean> resets(Agenda agenda) {
    return Flux.create(sink -> {
      sink.onDispose(
          keyspace.observe(
              new Keyspace.Observer() {
                @Override
                public void ownKeyPushed(String redisKey) {
                  agenda.changed(redisKey);
                }

                @Override
                public void reset() {
                  sink.next(true);
                }
              }));
      sink.next(true);
    });
  }

  /** Deletes an ordinary cache's indexed entries as they come due, until it ends. Thread-safe. */
  public void deleteWhenDue() {
    Throttle warnings = new Throttle();
    Demand demand = demand(() -> 4L * Drain.PAGE);
    Sweep sweep =
        create(
            demand,
            mistake ->
                warnings.occurred(_ ->
                    LOG.warn(
                        "Tiers cannot be swept, so native TTLs will free their entries: {}",
                        mistake.getMessage())));
    loop.execute(() -> run(sweep, new DueSets(envelope, null)).subscribe(null, Loop::dropped));
    closing.subscribe(null, null, () -> loop.execute(demand::close));
  }
}
