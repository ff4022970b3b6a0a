package dev.rekindle.bench.peers;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

/** Caffeine alone, bounded and with a TTL: the limit for a near cache. */
final class LocalPeer implements Client {
  private final Disposable.Composite opened = Disposables.composite();

  private static Caffeine<Object, Object> caffeine() {
    return Caffeine.newBuilder().maximumSize(NEAR_ENTRIES).expireAfterWrite(TTL);
  }

  /** Wraps a blocking cache in the cheapest cold publisher. A miss blocks, but none is timed. */
  static Lookup readThrough(
      Function<Long, @Nullable Item> get, BiConsumer<Long, Item> put, Lookup database) {
    return key ->
        Mono.fromSupplier(() -> {
          Item value = get.apply(key);
          if (value == null) {
            value = database.apply(key).blockOptional().orElseThrow();
            put.accept(key, value);
          }
          return value;
        });
  }

  @Override
  public Lookup near(String name, Lookup database) {
    Cache<Long, Item> cache = caffeine().build();
    return readThrough(cache::getIfPresent, cache::put, database);
  }

  @Override
  public Lookup annotated(String name, Annotated.Mode mode, Lookup database) {
    CaffeineCacheManager manager = new CaffeineCacheManager();
    manager.setCaffeine(caffeine());
    manager.setAsyncCacheMode(true);
    Annotated application = Annotated.on(manager, mode, database);
    opened.add(application::close);
    return application.lookup();
  }

  @Override
  public void close() {
    opened.dispose();
  }
}
