package dev.rekindle.bench.peers;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A Redis cache with a TTL. The defaults are what a user of a peer would write by hand. */
public interface Store {
  /** The life of a peer's lock or lease, as long as Rekindle's. */
  Duration LEASE = Duration.ofSeconds(3);

  /** How often a peer's caller looks again while another holds the lock. */
  Duration POLL = Duration.ofMillis(10);

  Mono<Item> get(Long key);

  /** Reads a key that is known to be cached. */
  default Mono<Item> hit(Long key) {
    return get(key);
  }

  /** Completes when Redis has confirmed the write. */
  Mono<?> put(Long key, Item value);

  /** Reads, and on a miss loads and stores, as cheaply as this contender can. */
  default Mono<Item> getOrLoad(Long key, Lookup database) {
    return get(key).switchIfEmpty(Mono.defer(() -> loadAndPut(key, database)));
  }

  default Mono<Item> loadAndPut(Long key, Lookup database) {
    return database.apply(key).flatMap(value -> put(key, value).thenReturn(value));
  }

  /** As {@link #getOrLoad}, with one load for all callers on all instances. */
  default Mono<Item> getOrLoadOnce(Long key, Lookup database) {
    throw new UnsupportedOperationException("no lock");
  }

  /** Reads through an operator on the database's publisher. */
  default Mono<Item> throughOperator(Long key, Mono<Item> source) {
    return get(key).switchIfEmpty(source);
  }

  Mono<Map<Long, Item>> getAll(List<Long> keys);

  /** Turns a stream of cached keys into their values, in order. */
  default Flux<Item> enrich(Flux<Long> keys) {
    return keys.buffer(256)
        .flatMapSequential(
            batch ->
                getAll(batch).flatMapIterable(found -> batch.stream().map(found::get).toList()),
            4);
  }

  default Mono<?> clear() {
    throw new UnsupportedOperationException("no clear");
  }

  /** Pairs keys with the values of an {@code MGET}. */
  static Map<Long, Item> pair(List<Long> keys, IntFunction<@Nullable Item> valueAt) {
    Map<Long, Item> found = new HashMap<>(keys.size() * 2);
    for (int i = 0; i < keys.size(); i++) {
      Item value = valueAt.apply(i);
      if (value != null) {
        found.put(keys.get(i), value);
      }
    }
    return found;
  }
}
