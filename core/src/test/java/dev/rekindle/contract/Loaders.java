package dev.rekindle.contract;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/** Loaders that answer at once, and keys for them. */
public final class Loaders {
  private Loaders() {}

  public static <K, V> Function<K, Mono<V>> loading(V value) {
    return key -> Mono.just(value);
  }

  public static <K, V> Function<K, Mono<V>> failing(Throwable error) {
    return key -> Mono.error(error);
  }

  public static <K, V> Function<K, Mono<V>> unexpected() {
    return key -> Mono.error(new AssertionError("the loader was called for " + key));
  }

  /** A bulk loader that gives each key its {@link #valuesOf} entry. */
  public static Mono<Map<String, String>> loadAll(Set<String> keys) {
    return Mono.just(valuesOf(keys));
  }

  public static Map<String, String> valuesOf(Collection<String> keys) {
    return keys.stream().collect(Collectors.toMap(key -> key, key -> "value of " + key));
  }

  public static List<String> keys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "k" + i).toList();
  }
}
