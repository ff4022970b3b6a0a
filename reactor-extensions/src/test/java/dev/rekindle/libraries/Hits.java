package dev.rekindle.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.UUID;
import reactor.core.publisher.Mono;

/** Loads a value into each kind of cache, and hits it through a cache that has seen nothing. */
enum Hits {
  ORDINARY,
  EXPIRING;

  <V> V of(Type type, V value) {
    Duration patience = Duration.ofMinutes(1);
    try (Rekindle rekindle =
        Rekindle.builder()
            .uri(RedisServer.shared().uri())
            .commandTimeout(patience)
            .connectTimeout(patience)
            .connect()) {
      String name = UUID.randomUUID().toString();
      ReactiveCache<String, V> writer = build(rekindle, name, type);
      // A put says why it refuses a value, and the load takes the way that later values take.
      writer.put("put", value).block();
      writer.get("loaded", _ -> Mono.just(value)).block();

      V hit = this.<V>build(rekindle, name, type).get("loaded").block();
      assertThat(hit != null).as("a hit").isTrue();
      return hit;
    }
  }

  private <V> ReactiveCache<String, V> build(Rekindle rekindle, String name, Type type) {
    CacheBuilder<String, V> builder =
        rekindle.cache(name, String.class, Codec.<V>of(type)).ttl(Duration.ofHours(1));
    return this == EXPIRING ? builder.reliableExpiry().build() : builder.build();
  }
}
