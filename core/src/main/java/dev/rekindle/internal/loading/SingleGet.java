package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Key;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/** The caller of one {@code get}. */
final class SingleGet<K, V> extends Caller<K, V> {
  private final Loop loop;
  private final LoaderCalls calls;
  private final @Nullable Function<? super K, ? extends Mono<? extends V>> loader;
  private final MonoSink<V> sink;
  private final @Nullable Runnable onKnownAbsent;
  private boolean hearsCancellation;

  SingleGet(
      K key,
      Key id,
      Origin origin,
      @Nullable Function<? super K, ? extends Mono<? extends V>> loader,
      @Nullable Runnable onKnownAbsent,
      MonoSink<V> sink,
      Loop loop,
      LoaderCalls calls) {
    super(key, id, origin);
    this.loader = loader;
    this.onKnownAbsent = onKnownAbsent;
    this.sink = sink;
    this.loop = loop;
    this.calls = calls;
  }

  @Override
  public @Nullable Object function() {
    return loader;
  }

  @Override
  public Prepared<V> prepare(WaitNode load) {
    return new Prepared<>(
        calls.call(load, origin.context(), () -> requireNonNull(loader).apply(key())));
  }

  @Override
  void joined() {
    if (!hearsCancellation) {
      hearsCancellation = true;
      sink.onCancel(() -> loop.execute(this::cancel));
    }
  }

  @Override
  void emit(@Nullable V value, boolean knownAbsent) {
    if (knownAbsent && onKnownAbsent != null) {
      onKnownAbsent.run();
    }
    sink.success(value);
  }

  @Override
  void emitError(Throwable error) {
    sink.error(error);
  }
}
