package dev.rekindle.internal.support;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

/**
 * Runs a user's loader or handler, and receives its one outcome. What {@link #onResult} or the
 * subscription throws is a failure too.
 */
public abstract class Invocation<T> extends BaseSubscriber<T> {
  private @Nullable T value;

  protected abstract void onResult(@Nullable T result);

  protected abstract void onFailure(Throwable error);

  public final void start(Mono<? extends T> work) {
    try {
      work.subscribe(this);
    } catch (Throwable e) {
      // Reactor lets errors such as LinkageError escape from subscribe.
      dispose();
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
