package dev.rekindle.internal.engine;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Makes the subscription to a chain, and every request, on the loop, where the chain emits.
 *
 * <p>Reactor's {@code concatWith} and {@code thenMany} can lose a request that comes from another
 * thread just as they move to their next source, and the chain then waits for ever. {@code
 * subscribeOn} alone does not prevent that: it requests directly on the thread that subscribed,
 * which may no longer hold the loop.
 */
final class LoopDriven<T> implements CoreSubscriber<T>, Subscription {
  private final Loop loop;
  private final CoreSubscriber<? super T> subscriber;
  private @Nullable Subscription chain;

  private LoopDriven(Loop loop, CoreSubscriber<? super T> subscriber) {
    this.loop = loop;
    this.subscriber = subscriber;
  }

  static <T> Flux<T> of(Flux<T> chain, Loop loop) {
    return chain
        .subscribeOn(loop.scheduler(), false)
        .transform(Operators.<T, T>lift((_, subscriber) -> new LoopDriven<>(loop, subscriber)));
  }

  @Override
  public void request(long items) {
    loop.execute(() -> requireNonNull(chain).request(items));
  }

  @Override
  public void cancel() {
    requireNonNull(chain).cancel();
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    chain = subscription;
    subscriber.onSubscribe(this);
  }

  @Override
  public void onNext(T item) {
    subscriber.onNext(item);
  }

  @Override
  public void onError(Throwable error) {
    subscriber.onError(error);
  }

  @Override
  public void onComplete() {
    subscriber.onComplete();
  }

  @Override
  public Context currentContext() {
    return subscriber.currentContext();
  }
}
