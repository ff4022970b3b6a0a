package dev.rekindle.internal.transport;

import dev.rekindle.RedisUnavailableException;
import io.lettuce.core.RedisURI;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * One primary, and its breaker. It is in one of three states:
 *
 * <ul>
 *   <li><b>up</b>: it has a session;
 *   <li><b>connecting</b>: at the start, or after a socket closed. Requests wait, for a bounded
 *       time;
 *   <li><b>down</b>: after silence or a failed attempt. Requests fail at once while it keeps
 *       dialling.
 * </ul>
 */
public final class Primary {
  interface Waiter {
    void ready(Session session);

    void failed(RuntimeException failure);
  }

  private final Connector connector;
  private final String address;
  private final Invalidations invalidations;
  private final Runnable onStateChange;
  private final Dialer<Session> dialer;
  private final ArrayDeque<Waiter> waiters = new ArrayDeque<>();
  private Disposable patience = Disposables.disposed();
  private @Nullable Session session;
  private @Nullable RuntimeException failure;

  Primary(Connector connector, RedisURI uri, Invalidations invalidations, Runnable onStateChange) {
    this.connector = connector;
    this.address = Connector.address(uri);
    this.invalidations = invalidations;
    this.onStateChange = onStateChange;
    this.dialer =
        new Dialer<>(
            connector.loop,
            () -> List.of(Session.open(connector, uri)),
            this::up,
            late -> late.close(Failures.closed()),
            this::down);
  }

  /** Dials, and lets requests wait this long for the outcome. */
  void connect(long patienceMillis) {
    patience =
        connector.loop.after(
            patienceMillis,
            () ->
                down(
                    new RedisUnavailableException(
                        "Redis at "
                            + address
                            + " was not connected within "
                            + patienceMillis
                            + " ms",
                        null)));
    dialer.start();
  }

  void whenUp(Waiter waiter) {
    if (session != null) {
      waiter.ready(session);
    } else if (failure != null) {
      waiter.failed(Failures.again(failure));
    } else {
      waiters.add(waiter);
    }
  }

  private void up(Session opened) {
    if (opened.isBroken()) {
      opened.close(Failures.closed());
      dialer.start();
      return;
    }
    session = opened;
    failure = null;
    opened.start(invalidations, this::ended);
    settle();
  }

  private void ended(RuntimeException reason, boolean silent) {
    session = null;
    invalidations.reset();
    connect(connector.commandTimeoutMillis);
    if (silent) {
      down(reason);
    } else {
      onStateChange.run();
    }
  }

  private void down(RuntimeException reason) {
    failure = reason;
    settle();
  }

  private void settle() {
    patience.dispose();
    onStateChange.run();
    while (!waiters.isEmpty() && (session != null || failure != null)) {
      whenUp(waiters.remove());
    }
  }

  void close(RuntimeException reason) {
    dialer.stop();
    Session open = session;
    session = null;
    down(reason);
    if (open != null) {
      open.close(reason);
    }
  }

  boolean isUp() {
    return session != null;
  }

  /** Returns why the breaker is open, or null. */
  @Nullable RuntimeException failure() {
    return failure;
  }
}
