package dev.rekindle.internal.expiry;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Starts sweeps of one cache. Thread-safe. */
public final class Sweeps {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeps.class);
  private static final Duration TICK = Duration.ofMillis(25);

  final Router router;
  final Flux<Long> ticks;
  final Mono<Void> closing;
  private final Keyspace keyspace;
  private final ScriptEnvelope envelope;

  public Sweeps(
      Router router,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      Flux<Long> ticks,
      Mono<Void> closing) {
    this.router = router;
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

  Sweep create(long visibilityMillis, Sweep.Consumer consumer) {
    return new Sweep(router, keyspace, envelope, visibilityMillis, consumer);
  }

  /** Deletes an ordinary cache's indexed entries as they come due, until Rekindle is closed. */
  public void deleteWhenDue() {
    Sweep sweep =
        create(
            0,
            new Sweep.Consumer() {
              private final Throttle warnings = new Throttle();

              @Override
              public int accept(DueSet.Claimed claimed) {
                return 0;
              }

              @Override
              public void check(Session session) {}

              @Override
              public void failed(RedisSetupException failure) {
                warnings.occurred(times ->
                    LOG.warn(
                        "Tiers cannot be swept, so native TTLs will free their entries: {}",
                        failure.getMessage()));
              }
            });
    Loop loop = router.loop();
    loop.execute(() -> {
      sweep.start(ticks);
      sweep.request(Long.MAX_VALUE);
    });
    closing.subscribe(null, null, () -> loop.execute(sweep::stop));
  }
}
