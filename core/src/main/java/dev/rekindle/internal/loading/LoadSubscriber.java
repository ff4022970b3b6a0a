package dev.rekindle.internal.loading;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

/**
 * Receives a load's one outcome. What {@link #onResult} or the subscription throws is a failure
 * too.
 */
abstract class LoadSubscriber<T> extends BaseSubscriber<T> {
  private @Nullable T value;

  abstract void onResult(@Nullable T result);

  abstract void onFailure(Throwable error);

  /** Reactor lets errors such as {@code LinkageError} escape from {@code subscribe}. */
  final void start(Mono<? extends T> load) {
    try {
      load.subscribe(this);
    } catch (Throwable e) {
      onFailure(e);
    }
  }

  @Override
  protected final void hookOnNext(T next) {
    value = next;
  }

  @Override
  protected final void hookOnComplete() {
    try {
      onResult(value);
    } catch (Throwable e) {
      onFailure(e);
    }
  }

  @Override
  protected final void hookOnError(Throwable error) {
    onFailure(error);
  }
}
