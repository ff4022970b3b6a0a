package dev.rekindle.internal.support;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * Runs a user's loader or handler, and receives its one outcome. What {@link #onResult} or the
 * subscription throws is a failure too. An outcome that comes after {@link #dispose} is ignored,
 * where a {@code BaseSubscriber} would have Reactor log the error and its message.
 */
public abstract class Invocation<T> implements CoreSubscriber<T>, Disposable {
  private static final Subscription ENDED = Operators.cancelledSubscription();

  private final AtomicReference<@Nullable Subscription> upstream = new AtomicReference<>();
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
  public final void onSubscribe(Subscription subscription) {
    if (upstream.compareAndSet(null, subscription)) {
      subscription.request(Long.MAX_VALUE);
    } else {
      subscription.cancel();
    }
  }

  @Override
  public final void onNext(T next) {
    value = next;
  }

  @Override
  public final void onComplete() {
    if (end()) {
      try {
        onResult(value);
      } catch (Throwable e) {
        onFailure(e);
      }
    }
  }

  @Override
  public final void onError(Throwable error) {
    if (end()) {
      onFailure(error);
    }
  }

  private boolean end() {
    return !ENDED.equals(upstream.getAndSet(ENDED));
  }

  @Override
  public final void dispose() {
    disposeOn(Runnable::run);
  }

  /** Ends it now, and leaves the cancellation, which runs user code, to an executor. */
  public final void disposeOn(Executor executor) {
    Subscription subscription = upstream.getAndSet(ENDED);
    if (subscription != null && !subscription.equals(ENDED)) {
      executor.execute(subscription::cancel);
    }
  }

  /** Returns whether it has ended, by its outcome or by {@link #dispose}. */
  @Override
  public final boolean isDisposed() {
    return ENDED.equals(upstream.get());
  }
}
