package dev.rekindle.internal.transport;

import dev.rekindle.RedisUnavailableException;
import reactor.core.publisher.Mono;

/** Which keys a server lets one script touch. */
enum Sharding {
  /** Any. */
  NONE,
  /** Those with one hash tag, which ends at a key's first closing brace, as on a Cluster. */
  FIRST_BRACE,
  /** Those with one hash tag, which ends at a key's last closing brace. */
  LAST_BRACE;

  /**
   * Some services spread the keys over shards behind one address. That shows only in which scripts
   * they refuse. These touch no key.
   */
  static Mono<Sharding> probe(Link link, String keyPrefix) {
    return separates(link, keyPrefix + "{a}", keyPrefix + "{b}")
        .filter(sharded -> sharded)
        .flatMap(_ -> separates(link, keyPrefix + "{a}a}", keyPrefix + "{a}b}"))
        .map(last -> last ? LAST_BRACE : FIRST_BRACE)
        .defaultIfEmpty(NONE);
  }

  private static Mono<Boolean> separates(Link link, String one, String other) {
    return link.call(Command.of("EVAL", "return 1", "2", one, other))
        .thenReturn(false)
        .onErrorResume(
            e -> !(e instanceof RedisUnavailableException),
            e -> Mono.just(String.valueOf(e.getMessage()).contains("CROSSSLOT")));
  }
}
