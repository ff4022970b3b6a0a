package dev.rekindle.internal.cache;

import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The time from a cache's build until it is released or Rekindle is closed. Thread-safe. */
final class CacheLifetime {
  private final Loop loop;
  private final Admission admission;
  private final Sinks.Empty<Void> ended = Sinks.empty();
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();
  private final AtomicBoolean ending = new AtomicBoolean();

  CacheLifetime(Loop loop, Admission admission) {
    this.loop = loop;
    this.admission = admission;
  }

  /** Completes when the lifetime ends, on the thread that ends it. */
  Mono<Void> ended() {
    return ended.asMono();
  }

  /** Adds a task that the loop runs at the end. */
  void atEnd(Runnable closer) {
    closers.add(closer);
  }

  void end() {
    if (ending.compareAndSet(false, true)) {
      admission.close();
      // Streams stop first, so that nothing is claimed after the claims are released.
      Loop.run(ended::tryEmitEmpty);
      loop.execute(() -> closers.forEach(Loop::run));
    }
  }
}
