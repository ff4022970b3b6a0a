package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import io.lettuce.core.RedisURI;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/**
 * One unbroken stretch of contact with a primary: a plain link, a tracked link where the server
 * allows it, and a heartbeat that checks the node's role and samples its clock. When any of them
 * fails, the whole session ends. The clock may be read from any thread.
 */
public final class Session {
  private static final long HEARTBEAT_MILLIS = 500;
  private static final int HEARTBEATS_PER_REVIEW = 4;

  /**
   * Pushes sent before a heartbeat arrive before its reply, so this bounds a near hit's staleness.
   */
  private static final long TRUST_NANOS = TimeUnit.MILLISECONDS.toNanos(1_800);

  private static final int NANOS_PER_NANO_OF_DRIFT = 5_000;
  private static final int FIRST_CLOCK_SAMPLES = 3;

  private final Connector connector;
  private final RedisURI uri;
  private final Loop loop;
  private final Link plain;
  private final RedisClock clock = new RedisClock();
  private Link tracked;
  private @Nullable RuntimeException trackingFailure;
  private EvictionPolicy policy = new EvictionPolicy("", "");
  private Disposable heartbeat = Disposables.disposed();
  private long heartbeats;
  private boolean ended;
  private boolean redis6;
  private boolean mayDemandReplicas;
  private boolean retryingTracking;

  private volatile long trustedUntil;
  private volatile long confirmedAt;

  private Session(Connector connector, RedisURI uri, Link plain) {
    this.connector = connector;
    this.uri = uri;
    this.loop = connector.loop;
    this.plain = plain;
    this.tracked = plain;
  }

  static Mono<Session> open(Connector connector, RedisURI uri) {
    return connector.open(
        uri,
        true,
        plain -> {
          Session session = new Session(connector, uri, plain);
          return session
              .beat()
              .then(session.readPolicy())
              .then(session.openTracked())
              .doOnNext(link -> session.tracked = link)
              .thenMany(session.sampleClock().repeat(FIRST_CLOCK_SAMPLES - 1))
              .then(Mono.just(session))
              .doOnError(
                  e -> connector.loop.execute(() -> session.tracked.close(Failures.closed())));
        });
  }

  /** Emits a new link with tracking on, or nothing if the server refuses that. */
  private Mono<Link> openTracked() {
    return connector.open(
        uri,
        true,
        link ->
            link.call(Command.of("CLIENT", "TRACKING", "ON"))
                .thenReturn(link)
                .onErrorResume(
                    e -> !(e instanceof RedisUnavailableException),
                    e -> {
                      trackingFailure = (RuntimeException) e;
                      link.close(trackingFailure);
                      return Mono.empty();
                    }));
  }

  /** Begins tracking if the right to it has been granted since. The session goes on either way. */
  private void retryTracking(
      Invalidations invalidations, BiConsumer<RuntimeException, Boolean> end) {
    retryingTracking = true;
    plain
        .call(Command.of("CLIENT", "TRACKING", "OFF")) // Finds out without a new connection.
        .then(openTracked())
        .flatMap(link -> {
          if (ended || link.isBroken()) {
            link.close(Failures.closed());
            return Mono.empty();
          }
          tracked = link;
          trackingFailure = null;
          link.onBreak(end);
          link.onInvalidation(invalidations);
          // Reads that are under way are not tracked. This reply comes after theirs.
          return plain.call(Command.of("TIME")).doOnNext(_ -> invalidations.reset());
        })
        .onErrorComplete()
        .subscribe(null, null, () -> retryingTracking = false);
  }

  private Mono<Void> readPolicy() {
    return plain
        .call(Command.of("INFO", "memory"))
        .map(info -> EvictionPolicy.reported(info, connector.assumedPolicy))
        .onErrorResume(
            e -> !(e instanceof RedisUnavailableException),
            e -> Mono.just(EvictionPolicy.refused(e, connector.assumedPolicy)))
        .doOnNext(found -> policy = found)
        .then(Mono.defer(() -> redis6 ? readReplicaDemand() : Mono.empty()));
  }

  /** The field is there only while {@code min-replicas-to-write} is set. */
  private Mono<Void> readReplicaDemand() {
    return plain
        .call(Command.of("INFO", "replication"))
        .map(info -> !info.infoField("min_slaves_good_slaves").isEmpty())
        .onErrorReturn(e -> !(e instanceof RedisUnavailableException), true)
        .doOnNext(found -> mayDemandReplicas = found)
        .then();
  }

  /** Returns whether a script could write although {@code min-replicas-to-write} forbids it. */
  public boolean scriptsEvadeReplicaDemand() {
    return mayDemandReplicas;
  }

  /** Checks the role and samples the clock. Earlier pushes have arrived when it completes. */
  Mono<Void> beat() {
    return Mono.defer(() -> {
      long sent = loop.nanos();
      return Hello.ask(tracked)
          .doOnNext(hello -> {
            hello.requirePrimary(tracked);
            redis6 = hello.version().startsWith("6.");
          })
          .then(sampleClock())
          .then(
              Mono.fromRunnable(() -> {
                confirmedAt = sent;
                trustedUntil = sent + TRUST_NANOS;
              }));
    });
  }

  private Mono<Reply> sampleClock() {
    return Mono.defer(() -> {
      long sent = loop.nanos();
      return tracked
          .call(Command.of("TIME"))
          .doOnNext(time -> {
            long redis = time.digits(0) * 1_000_000_000 + time.digits(1) * 1_000;
            clock.sample(sent, redis + loop.redisLeadMillis() * 1_000_000, loop.nanos());
          });
    });
  }

  /** Starts the heartbeat. The listener is told once why the session ended, and if by silence. */
  void start(Invalidations invalidations, BiConsumer<RuntimeException, Boolean> onEnd) {
    BiConsumer<RuntimeException, Boolean> end =
        (reason, silent) -> {
          if (!ended) {
            ended = true;
            // First, so that calls which fail below find the breaker open.
            Loop.run(() -> onEnd.accept(reason, silent));
            close(reason);
          }
        };
    plain.onBreak(end);
    tracked.onBreak(end);
    tracked.onInvalidation(invalidations);
    scheduleHeartbeat(invalidations, end);
  }

  private void scheduleHeartbeat(
      Invalidations invalidations, BiConsumer<RuntimeException, Boolean> end) {
    if (ended) {
      return;
    }
    boolean review = ++heartbeats % HEARTBEATS_PER_REVIEW == 0;
    if (review && !isTracking() && !retryingTracking) {
      retryTracking(invalidations, end);
    }
    heartbeat =
        loop.after(
            HEARTBEAT_MILLIS,
            () ->
                beat()
                    .then(review ? readPolicy() : Mono.empty())
                    .subscribe(
                        null,
                        e -> end.accept(Failures.ofConnection(plain.address, e), false),
                        () -> scheduleHeartbeat(invalidations, end)));
  }

  void close(RuntimeException reason) {
    ended = true;
    trustedUntil = loop.nanos();
    heartbeat.dispose();
    plain.close(reason);
    tracked.close(reason);
  }

  boolean isBroken() {
    return plain.isBroken() || tracked.isBroken();
  }

  Link link(boolean wantTracked) {
    return wantTracked ? tracked : plain;
  }

  long roundTripMillis() {
    return clock.roundTripMillis();
  }

  /** Returns the latest that Redis's clock can show now, in milliseconds. */
  public long now() {
    return clock.latestMillis(loop.nanos());
  }

  /** Returns the earliest that Redis's clock can show now. For the loop only. */
  public long earliestNow() {
    return clock.earliestMillis(loop.nanos());
  }

  /** Returns the earliest that Redis's clock can have shown some time ago. For the loop only. */
  public long earliestMicrosAgo(long nanos) {
    return clock.earliestMicros(loop.nanos() - nanos - nanos / NANOS_PER_NANO_OF_DRIFT);
  }

  /** Returns the earliest of the loop's times at which Redis's clock can have shown this. */
  public long earliestNanosAt(long micros) {
    return clock.earliestNanosAt(micros * 1_000);
  }

  /**
   * Takes in a script's time, so that what begins after its reply is known to be later than it. For
   * the loop only.
   */
  public void sawMicros(long micros) {
    clock.passed(micros * 1_000, loop.nanos());
  }

  /** Returns {@link #now()}, or the end of time if this session may have missed a push. */
  public long trustedNow() {
    long nanos = loop.nanos();
    return nanos - trustedUntil < 0 ? clock.latestMillis(nanos) : Long.MAX_VALUE;
  }

  /** Returns how long ago the last answered heartbeat was sent. No earlier push was missed. */
  public long millisSinceConfirmed() {
    return TimeUnit.NANOSECONDS.toMillis(loop.nanos() - confirmedAt);
  }

  public boolean isTracking() {
    return trackingFailure == null;
  }

  /** Returns whether the server may write a push into the middle of a reply. */
  public boolean interleavesPushes() {
    return redis6 && isTracking();
  }

  public void requireTracking() {
    if (trackingFailure != null) {
      throw new RedisSetupException(
          "A near cache needs CLIENT TRACKING: allow it on "
              + plain.address
              + ", or drop nearCache(...). "
              + trackingFailure.getMessage(),
          null);
    }
  }

  /** Returns false only if the server is known to keep every key until it expires. */
  public boolean mayEvict() {
    return policy.mayEvict();
  }

  /** Returns false only if the server is known to keep the keys that have no TTL. */
  public boolean mayEvictAnyKey() {
    return policy.mayEvictAnyKey();
  }

  /** Refuses a server that could evict keys which have no TTL. */
  public void requireDurable() {
    policy.requireDurable(plain.address);
  }
}
