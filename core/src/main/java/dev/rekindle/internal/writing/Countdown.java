package dev.rekindle.internal.writing;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Completion;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** Waits for many operations, and then reports the first failure, if any. */
final class Countdown implements Completion {
  private final MonoSink<Void> sink;
  private int left;
  private @Nullable RuntimeException firstFailure;

  private Countdown(int count, MonoSink<Void> sink) {
    this.left = count;
    this.sink = sink;
  }

  /** Starts an operation for each item, in one turn of the loop, when subscribed to. */
  static <T> Mono<Void> all(Loop loop, List<T> items, BiConsumer<T, Completion> operation) {
    if (items.isEmpty()) {
      return Mono.empty();
    }
    return Mono.create(sink ->
        loop.execute(() -> {
          Countdown countdown = new Countdown(items.size(), sink);
          items.forEach(item -> operation.accept(item, countdown));
        }));
  }

  @Override
  public void done(Outcome outcome) {
    countDown();
  }

  @Override
  public void failed(RuntimeException failure) {
    if (firstFailure == null) {
      firstFailure = failure;
    }
    countDown();
  }

  private void countDown() {
    if (--left > 0) {
      return;
    }
    if (firstFailure == null) {
      sink.success();
    } else {
      sink.error(firstFailure);
    }
  }
}
