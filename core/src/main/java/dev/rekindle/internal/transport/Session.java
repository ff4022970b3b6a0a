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
  private static final int HEARTBEATS_PER_POLICY_CHECK = 4;

  /**
   * Pushes sent before a heartbeat arrive before its reply, so this bounds a near hit's staleness.
   */
  private static final long TRUST_NANOS = TimeUnit.MILLISECONDS.toNanos(1_800);

  private static final int FIRST_CLOCK_SAMPLES = 3;

  private final Loop loop;
  private final Link plain;
  private final RedisClock clock = new RedisClock();
  private Link tracked;
  private @Nullable RuntimeException trackingFailure;
  private @Nullable RuntimeException policyFailure;
  private String evictionPolicy = "";
  private Disposable heartbeat = Disposables.disposed();
  private long heartbeats;
  private boolean ended;
  private boolean redis6;

  private volatile long trustedUntil;

  private Session(Loop loop, Link plain) {
    this.loop = loop;
    this.plain = plain;
    this.tracked = plain;
  }

  static Mono<Session> open(Connector connector, RedisURI uri) {
    return connector.open(
        uri,
        true,
        plain -> {
          Session session = new Session(connector.loop, plain);
          return session
              .beat()
              .then(session.readPolicy())
              .then(connector.open(uri, true, session::track))
              .thenMany(session.sampleClock().repeat(FIRST_CLOCK_SAMPLES - 1))
              .then(Mono.just(session))
              .doOnError(
                  e -> connector.loop.execute(() -> session.tracked.close(Failures.closed())));
        });
  }

  private Mono<Void> track(Link link) {
    return link.call(Command.of("CLIENT", "TRACKING", "ON"))
        .doOnNext(ok -> tracked = link)
        .then()
        .onErrorResume(
            e -> !(e instanceof RedisUnavailableException),
            e -> {
              trackingFailure = (RuntimeException) e;
              link.close(trackingFailure);
              return Mono.empty();
            });
  }

  private Mono<Void> readPolicy() {
    return plain
        .call(Command.of("INFO", "memory"))
        .doOnNext(info -> evictionPolicy = info.infoField("maxmemory_policy"))
        .then()
        .onErrorResume(
            e -> !(e instanceof RedisUnavailableException),
            e -> Mono.fromRunnable(() -> policyFailure = (RuntimeException) e));
  }

  private Mono<Void> beat() {
    return Mono.defer(() -> {
      long sent = loop.nanos();
      return Hello.ask(tracked)
          .doOnNext(hello -> {
            hello.requirePrimary(tracked);
            redis6 = hello.version().startsWith("6.");
          })
          .then(sampleClock())
          .then(Mono.fromRunnable(() -> trustedUntil = sent + TRUST_NANOS));
    });
  }

  private Mono<Reply> sampleClock() {
    return Mono.defer(() -> {
      long sent = loop.nanos();
      return tracked
          .call(Command.of("TIME"))
          .doOnNext(time -> {
            long redis =
                Long.parseLong(time.text(0)) * 1_000_000_000 + Long.parseLong(time.text(1)) * 1_000;
            clock.sample(sent, redis, loop.nanos());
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
    scheduleHeartbeat(end);
  }

  private void scheduleHeartbeat(BiConsumer<RuntimeException, Boolean> end) {
    if (ended) {
      return;
    }
    boolean checkPolicy = ++heartbeats % HEARTBEATS_PER_POLICY_CHECK == 0 && policyFailure == null;
    heartbeat =
        loop.after(
            HEARTBEAT_MILLIS,
            () ->
                beat()
                    .then(checkPolicy ? readPolicy() : Mono.empty())
                    .subscribe(
                        null,
                        e -> end.accept(Failures.ofConnection(plain.address, e), false),
                        () -> scheduleHeartbeat(end)));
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

  /** Returns the latest that Redis's clock can show now, in milliseconds. */
  public long now() {
    return clock.latestMillis(loop.nanos());
  }

  /** Returns the earliest that Redis's clock can show now. For the loop only. */
  public long earliestNow() {
    return clock.earliestMillis(loop.nanos());
  }

  /** Returns whether the earliest and the latest are within 2 ms. For the loop only. */
  public boolean knowsTime() {
    return clock.isTight();
  }

  /** Returns {@link #now()}, or the end of time if this session may have missed a push. */
  public long trustedNow() {
    long nanos = loop.nanos();
    return nanos - trustedUntil < 0 ? clock.latestMillis(nanos) : Long.MAX_VALUE;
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
    return !evictionPolicy.equals("noeviction");
  }

  /** Refuses a server that could evict keys which have no TTL. */
  public void requireDurable() {
    if (policyFailure != null) {
      throw new RedisSetupException(
          "Reliable expiry needs INFO to check the eviction policy: allow it (+info) on "
              + plain.address
              + ". "
              + policyFailure.getMessage(),
          null);
    }
    if (evictionPolicy.startsWith("allkeys")) {
      throw new RedisSetupException(
          "Redis at "
              + plain.address
              + " has maxmemory-policy "
              + evictionPolicy
              + ", which could discard entries before their expiry is handled. Set maxmemory-policy to noeviction or"
              + " a volatile-* policy, or give reliable caches a server of their own",
          null);
    }
  }
}
