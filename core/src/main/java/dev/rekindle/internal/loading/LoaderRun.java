package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Invocation;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call of a loader. It is subscribed to on a user thread, its result is encoded on whatever
 * thread brings it, and its listener hears of it on the loop. Its methods are for the loop only.
 */
final class LoaderRun<V> {
  interface Listener<V> {
    void loaded(LoadResult<V> result);

    void failed(Throwable error);
  }

  /** The loop's sequence number before which a caller must have subscribed to take the result. */
  final long validForCallersBefore;

  private final Loop loop;
  private final Executor userThread;
  private final KeyLoader.Prepared<V> call;
  private final LoadTimeout timeout;
  private final long giveUpAt;
  private final Invocation<V> invocation;
  private @Nullable Listener<V> listener;
  private boolean ended;

  LoaderRun(
      Loop loop,
      Executor userThread,
      KeyLoader.Prepared<V> call,
      Function<@Nullable V, LoadResult<V>> encoder,
      LoadTimeout timeout,
      long validForCallersBefore) {
    this.loop = loop;
    this.userThread = userThread;
    this.call = call;
    this.timeout = timeout;
    this.giveUpAt = loop.millis() + timeout.millis();
    this.validForCallersBefore = validForCallersBefore;
    this.invocation =
        new Invocation<>() {
          @Override
          protected void onResult(@Nullable V value) {
            if (loop.isCurrent()) {
              // With shared client resources, a loader's own Redis call can end on the loop.
              userThread.execute(() -> report(value));
            } else {
              report(value);
            }
          }

          private void report(@Nullable V value) {
            LoadResult<V> result;
            try {
              result = encoder.apply(value);
            } catch (Throwable error) {
              onFailure(error);
              return;
            }
            loop.execute(() -> end(heard -> heard.loaded(result)));
          }

          @Override
          protected void onFailure(Throwable error) {
            loop.execute(() -> end(heard -> heard.failed(error)));
          }
        };
  }

  /** Sets who hears of the outcome, and starts the loader unless it is running. */
  void runFor(Listener<V> heir) {
    boolean running = listener != null;
    listener = heir;
    if (!running) {
      userThread.execute(() -> {
        if (!invocation.isDisposed()) {
          invocation.start(call.work());
        }
      });
    }
  }

  private void end(Consumer<Listener<V>> report) {
    if (!ended) {
      ended = true;
      report.accept(requireNonNull(listener));
    }
  }

  long millisLeft() {
    return giveUpAt - loop.millis();
  }

  /** Cancels the loader, and reports that it took too long. */
  void timeOut() {
    cancel();
    requireNonNull(listener).failed(timeout.ofOwnLoad());
  }

  /** Cancels the loader, whose outcome is then not reported. */
  void cancel() {
    ended = true;
    call.onAbandoned().run();
    invocation.disposeOn(userThread);
  }
}
