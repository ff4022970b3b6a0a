package dev.rekindle.contract;

import static dev.rekindle.contract.Waits.await;

import dev.rekindle.ReactiveCache;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** Every way to make a key's value, or its load in flight, out of date. */
enum Write {
  PUT,
  PUT_ALL,
  INVALIDATE,
  INVALIDATE_ALL,
  INVALIDATE_TAG,
  REMOVE,
  CLEAR,
  OUTSIDE_DEL;

  private static final String WRITTEN = "written";

  static List<Write> on(Setup setup) {
    return Stream.of(values())
        .filter(write -> write != INVALIDATE_TAG || setup.has(Option.TAGS))
        .toList();
  }

  /** Returns a key for this write alone. */
  String key() {
    return name();
  }

  /** Returns the value that the key has afterwards, or null. */
  String leaves() {
    return this == PUT || this == PUT_ALL ? WRITTEN : null;
  }

  void run(ReactiveCache<String, String> cache, Keyspace redis) {
    Mono<?> write =
        switch (this) {
          case PUT -> cache.put(key(), WRITTEN);
          case PUT_ALL -> cache.putAll(Map.of(key(), WRITTEN, "bystander", WRITTEN));
          case INVALIDATE -> cache.invalidate(key());
          case INVALIDATE_ALL -> cache.invalidateAll(List.of(key(), "bystander"));
          case INVALIDATE_TAG -> cache.invalidateTag(Setup.TAG);
          case REMOVE -> cache.remove(key());
          case CLEAR -> cache.clear();
          case OUTSIDE_DEL -> Mono.fromRunnable(() -> redis.delete(key()));
        };
    await(write);
  }
}
