package dev.rekindle.internal.transport;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;

/** One primary, and its breaker. Whenever it has no session, it keeps dialling. */
public final class Primary {
  interface Waiter {
    void ready(Session session);

    void failed(RuntimeException failure);
  }

  private sealed interface State {}

  /** At the start, or after a socket closed. Requests wait until the patience runs out. */
  private record Connecting(List<Waiter> waiters, Disposable patience) implements State {}

  private record Up(Session session) implements State {}

  /** After silence or a failed attempt. The breaker is open: requests fail at once. */
  private record Down(RuntimeException failure) implements State {}

  private final Connector connector;
  private final String address;
  private final Invalidations invalidations;
  private final Runnable onStateChange;
  private final Dialer<Session> dialer;
  private State state;

  /** Starts dialling, and lets requests wait this long for the outcome. */
  Primary(
      Connector connector,
      RedisURI uri,
      long patienceMillis,
      Invalidations invalidations,
      Runnable onStateChange) {
    this.connector = connector;
    this.address = Connector.address(uri);
    this.invalidations = invalidations;
    this.onStateChange = onStateChange;
    this.dialer =
        new Dialer<>(
            connector.loop,
            () -> List.of(Session.open(connector, uri)),
            this::opened,
            late -> late.close(Failures.closed()),
            failure -> enter(new Down(failure)));
    this.state = connecting(patienceMillis);
    dialer.start();
  }

  private Connecting connecting(long patienceMillis) {
    String tooSlow = "Redis at " + address + " was not connected within " + patienceMillis + " ms";
    return new Connecting(
        new ArrayList<>(),
        connector.loop.after(
            patienceMillis, () -> enter(new Down(new RedisUnavailableException(tooSlow, null)))));
  }

  void whenUp(Waiter waiter) {
    switch (state) {
      case Up(Session session) -> waiter.ready(session);
      case Down(RuntimeException failure) -> waiter.failed(Failures.again(failure));
      case Connecting(List<Waiter> waiters, _) -> waiters.add(waiter);
    }
  }

  private void opened(Session session) {
    if (session.isBroken()) {
      session.close(Failures.closed());
      dialer.start();
    } else {
      session.start(invalidations, this::ended);
      invalidations.sessionBegan();
      enter(new Up(session));
    }
  }

  private void ended(RuntimeException reason, boolean silent) {
    dialer.start();
    enter(silent ? new Down(reason) : connecting(connector.commandTimeoutMillis));
    invalidations.sessionEnded();
  }

  private void enter(State next) {
    State previous = state;
    state = next;
    onStateChange.run();
    if (previous instanceof Connecting(List<Waiter> waiters, Disposable patience)) {
      patience.dispose();
      waiters.forEach(waiter -> Loop.run(() -> whenUp(waiter)));
    }
  }

  void close(RuntimeException reason) {
    dialer.stop();
    State previous = state;
    enter(new Down(reason));
    if (previous instanceof Up(Session session)) {
      session.close(reason);
    }
  }

  boolean isUp() {
    return state instanceof Up;
  }

  /** Returns why the breaker is open, or null. */
  @Nullable RuntimeException failure() {
    return state instanceof Down(RuntimeException failure) ? failure : null;
  }
}
