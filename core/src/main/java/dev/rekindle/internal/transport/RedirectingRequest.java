package dev.rekindle.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.transport.Refusal.Ask;
import dev.rekindle.internal.transport.Refusal.Late;
import dev.rekindle.internal.transport.Refusal.MissingScript;
import dev.rekindle.internal.transport.Refusal.Moved;
import dev.rekindle.internal.transport.Refusal.TryAgain;
import dev.rekindle.internal.transport.Refusal.Unopened;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Sees one request through the replies that mean "not run, try again": a missing script, a Cluster
 * redirection, a slot in migration, a late arrival. A command that may have run is never sent
 * twice, and a {@linkplain Command#fenced() fenced} one does not fail while it could still run.
 */
final class RedirectingRequest implements Primary.Waiter, Link.Callback {
  private static final int NO_SLOT = -1;
  private static final int IMMEDIATE_RETRIES = 4;
  private static final long RETRY_MILLIS = 10;
  private static final long NOT_FENCED = Long.MIN_VALUE;

  private final Router router;
  private final Request request;
  private final @Nullable Partitions partitions;
  private final int slot;
  private @Nullable Primary primary;
  private @Nullable Session session;
  private @Nullable Script script;
  private @Nullable Supplier<Mono<?>> preparation;

  /** What it is routed by if it has no partition. */
  private byte @Nullable [] key;

  private boolean asking;
  private int retries;
  private long giveUpAt;

  /** The local time until which the command that was sent may run, if its failure must wait. */
  private long fencedUntil = NOT_FENCED;

  RedirectingRequest(Router router, Request request) {
    this(router, null, NO_SLOT, request);
  }

  RedirectingRequest(Router router, @Nullable Partitions partitions, int slot, Request request) {
    this.router = router;
    this.partitions = partitions;
    this.slot = slot;
    this.request = request;
    router.unfinishedRequests++;
  }

  void toOwner() {
    to(key == null ? router.routes().owner(slot) : router.routes().owner(key), false);
  }

  void toOwnerOf(byte[] redisKey) {
    key = redisKey;
    toOwner();
  }

  void to(@Nullable Primary target, boolean ask) {
    primary = target;
    asking = ask;
    if (target == null) {
      failed(new RedisUnavailableException("No node of the Cluster serves the key's slot", null));
    } else {
      target.whenUp(this);
    }
  }

  @Override
  public void ready(Session current) {
    Command command;
    try {
      if (partitions != null) {
        partitions.requireCurrent();
      }
      command = request.command(current);
    } catch (Throwable e) {
      failed(Failures.unchecked(e));
      return;
    }
    session = current;
    script = command.script;
    preparation = command.preparation;
    if (command.probe == null) {
      send(command, current, this);
    } else {
      send(command.probe, current, new Probe(() -> send(command, current, this)));
    }
  }

  private void send(Command command, Session current, Link.Callback callback) {
    Link link = current.link(request.tracked());
    if (!asking) {
      command.preludes.forEach(prelude -> link.send(prelude, Unheeded.PRELUDE));
    }
    if (command.hasDeadline()) {
      setDeadline(command, link.pace.allowanceMillis(command.bytes()), current);
    }
    if (asking) {
      link.send(Command.of("ASKING"), Unheeded.ASKING);
    }
    link.send(command, callback);
  }

  private void setDeadline(Command command, long allowanceMillis, Session current) {
    command.setDeadline(current.earliestNow() + allowanceMillis);
    if (command.isFenced()) {
      // The margin covers the rounding of both clocks, and their drift.
      fencedUntil = router.loop().millis() + allowanceMillis + 2 + allowanceMillis / 1_000;
    }
  }

  @Override
  public void replied(Reply reply) {
    router.unfinishedRequests--;
    request.replied(reply, requireNonNull(session));
  }

  @Override
  public void failed(RuntimeException failure) {
    long now = router.loop().millis();
    if (now < fencedUntil) {
      router.pauses.after(fencedUntil - now, () -> fail(failure));
    } else {
      fail(failure);
    }
  }

  private void fail(RuntimeException failure) {
    router.unfinishedRequests--;
    request.failed(failure);
  }

  @Override
  public void refused(String error) {
    fencedUntil = NOT_FENCED;
    boolean follows = (slot != NO_SLOT || key != null) && !router.isShutDown();
    switch (Refusal.of(error)) {
      case MissingScript() when script != null -> {
        requireNonNull(session).link(request.tracked()).forget(script);
        retry(error, false, () -> to(primary, asking));
      }
      case Moved(String address) when follows -> {
        Primary owner = router.routes().redirectTarget(address);
        if (key == null) {
          router.routes().moved(slot, owner);
        }
        retry(error, false, () -> to(owner, false));
      }
      case Ask(String address) when follows -> {
        Primary importer = router.routes().redirectTarget(address);
        retry(error, false, () -> to(importer, true));
      }
      case TryAgain() when follows && request.waitsForSlot() -> {
        // A migrating slot refuses commands with several keys, but serves each key alone.
        if (request.split()) {
          router.unfinishedRequests--;
        } else {
          retry(error, true, this::toOwner);
        }
      }
      case Unopened() when follows && preparation != null ->
          preparation
              .get()
              .subscribe(
                  _ -> retry(error, false, this::toOwner),
                  failure -> failed(Failures.unchecked(failure)));
      case Late() when follows -> retry(error, true, this::toOwner);
      default -> failed(Failures.ofReply(error));
    }
  }

  private void retry(String error, boolean wait, Runnable attempt) {
    if (retries++ == 0) {
      giveUpAt = router.loop().millis() + router.connector.connectTimeoutMillis;
    }
    // On a slow link, one attempt can take all that time, and a new cache needs a few.
    if (retries > IMMEDIATE_RETRIES && router.loop().millis() > giveUpAt) {
      router.unfinishedRequests--;
      request.gaveUp(Failures.ofReply(error));
    } else if (wait || retries > IMMEDIATE_RETRIES) {
      router.pauses.after(RETRY_MILLIS, attempt);
    } else {
      attempt.run();
    }
  }

  /** Any other refusal is left to the command itself, which may not meet it. */
  private final class Probe implements Link.Callback {
    private final Runnable proceed;

    Probe(Runnable proceed) {
      this.proceed = proceed;
    }

    @Override
    public void replied(Reply reply) {
      proceed.run();
    }

    @Override
    public void refused(String error) {
      if (error.startsWith("NOREPLICAS")) {
        fail(Failures.ofReply(error));
      } else {
        proceed.run();
      }
    }

    @Override
    public void failed(RuntimeException failure) {
      fail(failure);
    }
  }

  /** Commands whose outcome shows in the reply to the one after them. */
  private enum Unheeded implements Link.Callback {
    /** If it is denied, the command after it is redirected until the retries run out. */
    ASKING {
      @Override
      public void refused(String error) {
        Loop.dropped(Failures.ofReply(error));
      }
    },
    PRELUDE;

    @Override
    public void replied(Reply reply) {}

    @Override
    public void refused(String error) {}

    @Override
    public void failed(RuntimeException failure) {}
  }
}
