package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import reactor.core.publisher.Mono;

/** Answers until a read-through cache is full, and fails from then on, so that no miss is timed. */
final class Database implements Lookup {
  private final Data data;
  private volatile boolean closed;

  Database(Data data) {
    this.data = data;
  }

  @Override
  public Mono<Item> apply(Long key) {
    return Mono.defer(() -> closed ? MUST_HIT.apply(key) : data.find(key));
  }

  /** The first pass loads, the second fills a near cache, and the third must hit. */
  void fill(Lookup cache) {
    data.verify(cache);
    data.verify(cache);
    closed = true;
    data.verify(cache);
  }
}
