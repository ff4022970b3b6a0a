package dev.rekindle.internal.loading;

import dev.rekindle.internal.support.Invocation;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.ContextView;

/**
 * One call of a bulk loader, shared by the loads of its keys. It is cancelled when they all are.
 * For the loop only.
 */
final class BulkLoad<K, V> {
  private record Place<K, V>(K key, Sinks.One<V> value) {}

  private final Executor userThread;
  private final LoaderCalls calls;
  private final ContextView context;
  private final Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader;
  private final WaitNode node;
  private final Map<WaitNode, Place<K, V>> places = new LinkedHashMap<>();
  private @Nullable Invocation<Map<K, V>> invocation;

  BulkLoad(
      Executor userThread,
      LoaderCalls calls,
      ContextView context,
      Function<? super Set<K>, ? extends Mono<Map<K, V>>> loader) {
    this.userThread = userThread;
    this.calls = calls;
    this.context = context;
    this.loader = loader;
    this.node = new WaitNode(calls.cacheName);
  }

  /** Returns a key's share of the result. */
  KeyLoader.Prepared<V> add(K key, WaitNode load) {
    Place<K, V> place = new Place<>(key, Sinks.one());
    places.put(load, place);
    load.mergeInto(node);
    return new KeyLoader.Prepared<>(place.value.asMono(), () -> leave(load));
  }

  private void leave(WaitNode load) {
    places.remove(load);
    if (invocation != null && places.isEmpty()) {
      invocation.disposeOn(userThread);
    }
  }

  /** Calls the loader, and then runs a task on the thread that has subscribed to it. */
  void run(Runnable onSubscribed) {
    List<Place<K, V>> wanted = List.copyOf(places.values());
    if (wanted.isEmpty()) {
      onSubscribed.run();
      return;
    }
    Mono<Map<K, V>> call = calls.call(node, context, () -> loader.apply(keysOf(wanted)));
    Invocation<Map<K, V>> started =
        new Invocation<>() {
          @Override
          protected void onResult(@Nullable Map<K, V> result) {
            Map<K, V> values = result == null ? new HashMap<>() : new HashMap<>(result);
            wanted.forEach(place -> place.value.tryEmitValue(values.get(place.key)));
          }

          @Override
          protected void onFailure(Throwable error) {
            wanted.forEach(place -> place.value.tryEmitError(error));
          }
        };
    invocation = started;
    userThread.execute(() -> {
      if (!started.isDisposed()) {
        started.start(call);
      }
      onSubscribed.run();
    });
  }

  private Set<K> keysOf(List<Place<K, V>> wanted) {
    Set<K> keys = LinkedHashSet.newLinkedHashSet(wanted.size());
    wanted.forEach(place -> keys.add(place.key));
    return Collections.unmodifiableSet(keys);
  }
}
