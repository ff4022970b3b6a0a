package dev.rekindle.bench.peers;

import reactor.core.publisher.Mono;

/** A cache whose entries each carry one of a few tags. */
public interface Tagged {
  int TAGS = 20;

  static String tagOf(long key) {
    return "tag" + key % TAGS;
  }

  Mono<Item> get(Long key);

  Mono<?> put(Long key, Item value);

  Mono<?> invalidate(String tag);
}
