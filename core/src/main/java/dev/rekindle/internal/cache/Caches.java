package dev.rekindle.internal.cache;

import dev.rekindle.ExpiringCache;
import dev.rekindle.LoadInterceptor;
import dev.rekindle.ReactiveCache;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.transport.ConnectionSpec;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@SuppressWarnings("DoNotCallSuggester")
public final class Caches {
  public Caches(ConnectionSpec connection, String keyPrefix, List<LoadInterceptor> interceptors) {
    throw missing();
  }

  private static RuntimeException missing() {
    return new UnsupportedOperationException("the engine is not implemented yet");
  }

  public <K, V> ReactiveCache<K, V> ordinary(CacheSpec<K, V> spec) {
    throw missing();
  }

  public <K, V> ExpiringCache<K, V> expiring(CacheSpec<K, V> spec) {
    throw missing();
  }

  public Flux<ReactiveCache<?, ?>> built() {
    throw missing();
  }

  public Mono<Void> ping() {
    throw missing();
  }

  public Mono<Void> close() {
    throw missing();
  }

  public boolean isAvailable() {
    throw missing();
  }

  public boolean mayBlock() {
    throw missing();
  }
}
