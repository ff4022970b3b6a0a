package dev.rekindle.internal.loading;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.support.Declined;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.util.context.ContextView;

/** The call of one {@code get}. */
final class SingleCall<K, V> extends Call<K, V> implements Runnable {
  private final Lookups<K, V> lookups;
  private final @Nullable Function<? super K, ? extends Mono<? extends V>> loader;
  private final Emitter<V> emitter;
  private boolean hearsCancellation;

  SingleCall(
      Lookups<K, V> lookups,
      K key,
      Key id,
      @Nullable Function<? super K, ? extends Mono<? extends V>> loader,
      MonoSink<V> sink) {
    super(key, id, lookups.admission);
    this.lookups = lookups;
    this.loader = loader;
    this.emitter = new Emitter<>(lookups, sink);
  }

  @Override
  public void run() {
    lookups.admit(this);
  }

  @Override
  boolean hasLoader() {
    return loader != null;
  }

  @Override
  boolean expectsDeclined() {
    return loader instanceof Declined.Expected;
  }

  @Override
  Mono<V> load() {
    return lookups.loads.run(Set.of(key), context(), () -> requireNonNull(loader).apply(key));
  }

  @Override
  ContextView context() {
    return emitter.sink.contextView();
  }

  @Override
  void joined() {
    if (!hearsCancellation) {
      hearsCancellation = true;
      emitter.sink.onCancel(() -> lookups.loop.execute(this::cancel));
    }
  }

  @Override
  void emit(@Nullable V value) {
    emitter.success(value);
  }

  @Override
  void emitError(Throwable error) {
    emitter.error(error);
  }
}
