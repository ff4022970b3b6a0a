package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.CallerLoopDispatcher;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.MonoSink;

/** Ends a read from the loop: on its subscriber's event loop, if it came from one, or else here. */
final class Emitter<T> {
  final MonoSink<T> sink;
  private final CallerLoopDispatcher origins;
  private final CallerLoopDispatcher.@Nullable Origin origin;

  /** Must be created on the subscriber's thread. */
  Emitter(Lookups<?, ?> lookups, MonoSink<T> sink) {
    this.sink = sink;
    this.origins = lookups.origins;
    this.origin = lookups.hasScheduler ? null : origins.current();
  }

  void success(@Nullable T value) {
    if (origin == null) {
      sink.success(value);
    } else {
      origins.signal(origin, () -> sink.success(value));
    }
  }

  void error(Throwable error) {
    if (origin == null) {
      sink.error(error);
    } else {
      origins.signal(origin, () -> sink.error(error));
    }
  }
}
