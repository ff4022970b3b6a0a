package dev.rekindle.internal.transport;

import dev.rekindle.internal.engine.Loop;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The requests that wait for a timer. Closing cuts their waits short, as timers end with it. */
final class Pauses {
  private final Loop loop;
  private final Set<Pause> waiting = new LinkedHashSet<>();
  private boolean closed;

  Pauses(Loop loop) {
    this.loop = loop;
  }

  void after(long millis, Runnable action) {
    if (closed) {
      loop.execute(action);
      return;
    }
    Pause pause = new Pause(action);
    waiting.add(pause);
    loop.after(millis, pause::end);
  }

  void close() {
    closed = true;
    List.copyOf(waiting).forEach(Pause::end);
  }

  private final class Pause {
    private final Runnable action;

    Pause(Runnable action) {
      this.action = action;
    }

    void end() {
      if (waiting.remove(this)) {
        Loop.run(action);
      }
    }
  }
}
