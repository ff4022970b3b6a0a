package dev.rekindle.bench.peers;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.operators.CacheOperators;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Rekindle with its default settings. */
public final class RekindleClient implements Client {
  private static final int EVENTS_IN_FLIGHT = 256;
  private static final int BATCH = 256;
  private static final int BATCHES_IN_FLIGHT = 4;
  private static final Duration BATCH_WAIT = Duration.ofMillis(10);

  private final Disposable.Composite opened = Disposables.composite();
  private final Address address;
  private final Rekindle rekindle;

  public RekindleClient(Address address) {
    this.address = address;
    rekindle = Rekindle.connect(address.uri());
    rekindle.ping().block();
  }

  public CacheBuilder<Long, Item> cache(String name, Duration ttl) {
    return rekindle.cache(name, Long.class, Item.CODEC).ttl(ttl);
  }

  @Override
  public Store store(String name, Duration ttl) {
    return storeOf(cache(name, ttl).build());
  }

  @Override
  public Store storeAsItComes(String name) {
    return storeOf(rekindle.cache(name, Long.class, Item.class).ttl(TTL).build());
  }

  public static Store storeOf(ReactiveCache<Long, Item> cache) {
    return new CacheStore(cache);
  }

  @Override
  public Lookup near(String name, Lookup database) {
    ReactiveCache<Long, Item> cache = cache(name, TTL).nearCache(NEAR_ENTRIES).build();
    return key -> cache.get(key, database);
  }

  @Override
  public LongFunction<@Nullable Item> blocking(String name, Lookup database) {
    Annotated application = Annotated.onRekindle(address, Annotated.Mode.PLAIN, database);
    opened.add(application::close);
    return application.blocking();
  }

  @Override
  public Lookup annotated(String name, Annotated.Mode mode, Lookup database) {
    Annotated application = Annotated.onRekindle(address, mode, database);
    opened.add(application::close);
    return application.lookup();
  }

  @Override
  public Tagged tagged(String name) {
    ReactiveCache<Long, Item> cache =
        cache(name, TTL).tags((key, _) -> List.of(Tagged.tagOf(key))).build();
    return new Tagged() {
      @Override
      public Mono<Item> get(Long key) {
        return cache.get(key);
      }

      @Override
      public Mono<?> put(Long key, Item value) {
        return cache.put(key, value);
      }

      @Override
      public Mono<?> invalidate(String tag) {
        return cache.invalidateTag(tag);
      }
    };
  }

  @Override
  public Expiring expiring(String name) {
    ExpiringCache<Long, Item> cache =
        rekindle.cache(name, Long.class, Item.JSON).ttl(TTL).reliableExpiry().build();
    return new Expiring() {
      @Override
      public Mono<?> write(List<Item> items, Instant deadline) {
        return Flux.fromIterable(items)
            .flatMap(item -> cache.put(item.id(), item, deadline))
            .then();
      }

      @Override
      public void listen(LongConsumer arrived, LongConsumer settled) {
        opened.add(
            cache
                .expirations()
                .flatMap(event -> acknowledge(event, arrived, settled), EVENTS_IN_FLIGHT)
                .subscribe());
      }

      @Override
      public void listenInBatches(LongConsumer arrived, LongConsumer settled) {
        opened.add(
            cache
                .expirations()
                .bufferTimeout(BATCH, BATCH_WAIT, true)
                .flatMap(
                    batch ->
                        Mono.when(
                            batch.stream()
                                .map(event -> acknowledge(event, arrived, settled))
                                .toList()),
                    BATCHES_IN_FLIGHT)
                .subscribe());
      }

      private static Mono<Void> acknowledge(
          Expiration<Long, Item> event, LongConsumer arrived, LongConsumer settled) {
        long id = event.value().id();
        arrived.accept(id);
        return event.ack().doOnSuccess(_ -> settled.accept(id));
      }

      @Override
      public Mono<?> handle(Duration time, LongConsumer handler) {
        opened.add(
            cache.onExpiry(event -> {
              Mono<?> work = Mono.fromRunnable(() -> handler.accept(event.value().id()));
              return time.isZero() ? work : Mono.delay(time).then(work);
            }));
        return cache
            .expiryStats()
            .repeat()
            .filter(stats -> stats.backlog() + stats.pending() == 0)
            .next();
      }
    };
  }

  @Override
  public void close() {
    opened.dispose();
    rekindle.close();
  }

  /** Every read takes a loader, as an application's would, and every miss takes the lease. */
  private record CacheStore(ReactiveCache<Long, Item> cache) implements Store {
    @Override
    public Mono<Item> get(Long key) {
      return cache.get(key);
    }

    @Override
    public Mono<Item> hit(Long key) {
      return cache.get(key, Lookup.MUST_HIT);
    }

    @Override
    public Mono<?> put(Long key, Item value) {
      return cache.put(key, value);
    }

    @Override
    public Mono<Item> getOrLoad(Long key, Lookup database) {
      return cache.get(key, database);
    }

    @Override
    public Mono<Item> getOrLoadOnce(Long key, Lookup database) {
      return getOrLoad(key, database);
    }

    @Override
    public Mono<Item> throughOperator(Long key, Mono<Item> source) {
      return source.transform(CacheOperators.cached(cache, key));
    }

    @Override
    public Mono<Map<Long, Item>> getAll(List<Long> keys) {
      return cache.getAll(keys, _ -> Mono.empty());
    }

    @Override
    public Flux<Item> enrich(Flux<Long> keys) {
      return keys.transform(
          CacheOperators.<Long, Long, Item, Item>enrich(
              cache, key -> key, _ -> Mono.empty(), (_, value) -> value.orElseThrow()));
    }

    @Override
    public Mono<?> clear() {
      return cache.clear();
    }
  }
}
