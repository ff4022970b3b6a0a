package dev.rekindle.bench.peers;

import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Finds a record by key: a database, or a cache in front of one. */
@FunctionalInterface
public interface Lookup extends Function<Long, Mono<Item>> {

  /** The database of a cell in which every read must hit. */
  Lookup MUST_HIT = key -> Mono.error(new IllegalStateException("key " + key + " was not cached"));
}
