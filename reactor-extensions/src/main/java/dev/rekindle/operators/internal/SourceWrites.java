package dev.rekindle.operators.internal;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Follows a write to the source with a cache update that cancelling cannot skip.
 *
 * <p>Cancelling the source and invalidating at once would not do: the database may apply the write
 * later, after another caller has cached the old row again. So the write is left to finish. In a
 * transaction it is cancelled, because it must not outlive the connection, and the update is safe
 * there since it waits for the commit.
 */
public final class SourceWrites {
  private static final Logger LOG = LoggerFactory.getLogger(SourceWrites.class);
  private static final Duration GRACE = Duration.ofSeconds(30);

  private SourceWrites() {}

  /** Holds the value back until the update is done. */
  public static <T> Mono<T> mono(
      Mono<T> source, Function<Optional<T>, Mono<Void>> update, Mono<Void> inDoubt) {
    return mono(source, update, error -> inDoubt, inDoubt);
  }

  public static <T> Mono<T> mono(
      Mono<T> source,
      Function<Optional<T>, Mono<Void>> update,
      Function<Throwable, Mono<Void>> onError,
      Mono<Void> onAbandon) {
    Mono<T> whole =
        source
            .onErrorResume(error -> onError.apply(error).then(Mono.error(error)))
            .singleOptional()
            .flatMap(value -> update.apply(value).then(Mono.justOrEmpty(value)));
    return shield(whole.flux(), onAbandon).singleOrEmpty();
  }

  /** Passes elements on as they come, and holds completion back until the update is done. */
  public static <T> Flux<T> flux(Flux<T> source, Mono<Void> update, Mono<Void> inDoubt) {
    return flux(source, update, error -> inDoubt, inDoubt);
  }

  public static <T> Flux<T> flux(
      Flux<T> source,
      Mono<Void> update,
      Function<Throwable, Mono<Void>> onError,
      Mono<Void> onAbandon) {
    Flux<T> whole =
        source
            .onErrorResume(error -> onError.apply(error).then(Mono.error(error)))
            .concatWith(update.then(Mono.empty()));
    return shield(whole, onAbandon);
  }

  private static <T> Flux<T> shield(Flux<T> whole, Mono<Void> onAbandon) {
    return Flux.deferContextual(context -> {
      Runnable abandon = () -> onAbandon.contextWrite(context).subscribe();
      if (!Transactions.isActive(context)) {
        return Flux.create(sink -> whole.subscribe(new Relay<>(sink, abandon)));
      }
      // Some operators cancel a source that has already finished.
      AtomicBoolean ended = new AtomicBoolean();
      return whole
          .doOnTerminate(() -> ended.set(true))
          .doOnCancel(() -> {
            if (!ended.getAndSet(true)) {
              abandon.run();
            }
          });
    });
  }

  /** Passes on signals and demand. Once its sink is cancelled, it drains the source instead. */
  private static final class Relay<T> extends BaseSubscriber<T> {
    private final FluxSink<T> sink;
    private final Runnable abandon;
    private final Disposable.Swap grace = Disposables.swap();

    Relay(FluxSink<T> sink, Runnable abandon) {
      this.sink = sink;
      this.abandon = abandon;
    }

    @Override
    public Context currentContext() {
      return Context.of(sink.contextView());
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      sink.onCancel(() -> {
        grace.update(Mono.delay(GRACE).subscribe(tick -> giveUp()));
        requestUnbounded();
      });
      sink.onRequest(this::request);
    }

    private void giveUp() {
      cancel();
      abandon.run();
    }

    @Override
    protected void hookOnNext(T value) {
      sink.next(value);
    }

    @Override
    protected void hookOnComplete() {
      grace.dispose();
      sink.complete();
    }

    @Override
    protected void hookOnError(Throwable error) {
      grace.dispose();
      if (sink.isCancelled()) {
        LOG.warn("A write failed after it was cancelled: {}", error.getClass().getName());
      } else {
        sink.error(error);
      }
    }
  }
}
