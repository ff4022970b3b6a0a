package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Store;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.apache.commons.math3.random.Well19937c;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The records of a cell, with keys from 0, the same for every contender. */
final class Data {
  private final List<Item> items;
  private final int concurrency;

  Data(int keys, int valueBytes) {
    items = LongStream.range(0, keys).mapToObj(id -> Item.of(id, valueBytes)).toList();
    concurrency = valueBytes > 100_000 ? 4 : 256;
  }

  Data(Shape shape) {
    this(shape.keys(), shape.valueBytes());
  }

  int size() {
    return items.size();
  }

  Item item(long key) {
    return items.get((int) key);
  }

  Mono<Item> find(Long key) {
    return Mono.just(item(key));
  }

  long anyKey() {
    return ThreadLocalRandom.current().nextInt(items.size());
  }

  /** Picks keys with the skew that YCSB uses. */
  LongSupplier zipfKeys() {
    int[] ranks = new ZipfDistribution(new Well19937c(1), items.size(), 0.99).sample(1 << 17);
    return () -> ranks[ThreadLocalRandom.current().nextInt(ranks.length)] - 1L;
  }

  /** A check cheap enough for every timed result. */
  static boolean isValueOf(long key, @Nullable Object result) {
    return result instanceof Item item && item.id() == key;
  }

  void write(BiFunction<Long, Item, Mono<?>> put) {
    Flux.fromIterable(items).flatMap(item -> put.apply(item.id(), item), concurrency).blockLast();
  }

  /** Reads every key, and compares every field. */
  void verify(Function<Long, Mono<Item>> lookup) {
    Flux.fromIterable(items).flatMap(item -> expect(lookup, item), concurrency).blockLast();
  }

  static Mono<?> expect(Function<Long, Mono<Item>> lookup, Item item) {
    return lookup
        .apply(item.id())
        .filter(item::equals)
        .switchIfEmpty(
            Mono.error(() -> new IllegalStateException("wrong or no value for key " + item.id())));
  }

  Store storedIn(Store store) {
    write(store::put);
    verify(store::get);
    return store;
  }
}
