package dev.rekindle.values;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Fleet;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.codec.ValueCodecs;
import java.lang.reflect.Type;
import java.util.List;

/** The default codec as each kind of cache uses it. */
enum Format {
  COPIES,
  DATA;

  <V> Codec<V> codec(Type type, String... packages) {
    return ValueCodecs.bind(
        Codec.of(type), CodecContext.ofCaller().allowing(List.of(packages)).forData(this == DATA));
  }

  /** Writes with one codec and reads with another, which has seen nothing before. */
  <V> V roundTrip(Type type, V value) {
    return this.<V>codec(type).decode(codec(type).encode(value));
  }

  <V> ReactiveCache<String, V> build(CacheBuilder<String, V> builder) {
    builder.ttl(Fleet.TTL);
    return this == DATA ? builder.reliableExpiry().build() : builder.build();
  }
}
