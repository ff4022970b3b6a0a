package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Invocation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * One call of a bulk loader, shared by the flights of its keys. It is cancelled when they all are.
 * For the loop only.
 */
final class BulkLoad<K, V> extends Invocation<Map<K, V>> {
  private final Loop loop;
  private final Function<Set<K>, Mono<Map<K, V>>> load;
  private final Map<K, List<MonoSink<V>>> places = new LinkedHashMap<>();
  private boolean started;

  BulkLoad(Loop loop, Function<Set<K>, Mono<Map<K, V>>> load) {
    this.loop = loop;
    this.load = load;
  }

  /** Returns the key's share of the result. It must be subscribed to at once. */
  Mono<V> add(K key) {
    return Mono.create(place -> {
      places.computeIfAbsent(key, _ -> new ArrayList<>(1)).add(place);
      place.onCancel(() -> leave(key, place));
    });
  }

  private void leave(K key, MonoSink<V> place) {
    places.computeIfPresent(
        key, (_, sinks) -> sinks.remove(place) && sinks.isEmpty() ? null : sinks);
    if (started && places.isEmpty()) {
      dispose();
    }
  }

  void run() {
    started = true;
    if (!places.isEmpty()) {
      Set<K> keys = Collections.unmodifiableSet(new LinkedHashSet<>(places.keySet()));
      start(Mono.defer(() -> load.apply(keys)));
    }
  }

  @Override
  protected void onResult(@Nullable Map<K, V> result) {
    Map<K, V> values = result == null ? new HashMap<>() : new HashMap<>(result);
    settle((key, place) -> place.success(values.get(key)));
  }

  @Override
  protected void onFailure(Throwable error) {
    settle((key, place) -> place.error(error));
  }

  private void settle(BiConsumer<K, MonoSink<V>> outcome) {
    loop.execute(
        () -> places.forEach((key, sinks) -> sinks.forEach(place -> outcome.accept(key, place))));
  }
}
