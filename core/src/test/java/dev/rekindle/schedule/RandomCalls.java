package dev.rekindle.schedule;

import static java.util.stream.Collectors.toMap;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The application of a seeded run: a few keys, every kind of call, and loaders that wait. */
final class RandomCalls {
  private static final Duration LONG = Duration.ofHours(10);
  private static final List<String> KEYS = List.of("x", "y", "z");

  record Call(String name, CompletableFuture<?> outcome) {}

  final List<Call> calls = new ArrayList<>();
  private final List<Step> loaderEndings = new ArrayList<>();
  private final Random random;
  private final Consumer<String> trace;
  private final int options;
  private int loads;

  RandomCalls(Random random, Consumer<String> trace) {
    this.random = random;
    this.trace = trace;
    this.options = random.nextInt(64);
  }

  ReactiveCache<String, String> cacheOn(Rekindle rekindle) {
    CacheBuilder<String, String> builder =
        rekindle
            .cache("seeded", String.class, String.class)
            .ttl(LONG)
            .leaseTime(SteppedInstance.BEYOND_A_RUN)
            .loadTimeout(Duration.ofSeconds(2));
    if (has(0)) {
      builder.tags((key, _) -> List.of(key));
    }
    if (has(1)) {
      builder.maxConcurrentLoads(1, Duration.ofSeconds(1));
    }
    if (has(2) && has(3) && has(4)) {
      return builder.reliableExpiry().build();
    }
    if (has(2)) {
      builder.nearCache(100);
    }
    if (has(3)) {
      builder.staleIfError(LONG).softTimeout(Duration.ofMillis(200), LONG);
    }
    if (has(4)) {
      builder.cacheAbsent(LONG);
    }
    if (has(5)) {
      builder.refreshAhead();
    }
    return builder.build();
  }

  private boolean has(int option) {
    return (options >> option & 1) == 1;
  }

  Step call(String instance, ReactiveCache<String, String> cache) {
    String key = key();
    String value = "put " + calls.size();
    return switch (random.nextInt(16)) {
      case 0 -> call(instance + " put " + key, cache.put(key, value));
      case 1 -> call(instance + " putIfAbsent " + key, cache.putIfAbsent(key, value));
      case 2, 3 -> call(instance + " invalidate " + key, cache.invalidate(key));
      case 4 -> call(instance + " remove " + key, cache.remove(key));
      case 5 -> call(instance + " clear", has(0) ? cache.invalidateTag(key) : cache.clear());
      case 6 -> call(instance + " read " + key, cache.get(key));
      case 7, 8 -> call(instance + " getAll", cache.getAll(KEYS, this::loadAll));
      case 9 -> {
        String inner = key();
        yield call(
            instance + " get " + key + " from " + inner,
            cache.get(key, _ -> cache.get(inner, this::load)));
      }
      default -> call(instance + " get " + key, cache.get(key, this::load));
    };
  }

  private Step call(String what, Mono<?> operation) {
    String name = "#" + calls.size() + " " + what;
    return new Step(
        name,
        () ->
            calls.add(
                new Call(
                    name,
                    operation
                        .doOnSuccess(value -> trace.accept(name + " = " + value))
                        .doOnError(e -> trace.accept(name + " ! " + e.getClass().getSimpleName()))
                        .toFuture())));
  }

  private String key() {
    return KEYS.get(random.nextInt(KEYS.size()));
  }

  private Mono<Map<String, String>> loadAll(Set<String> keys) {
    return load("all").map(value -> keys.stream().collect(toMap(key -> key, _ -> value)));
  }

  /** One in eight never ends. */
  private Mono<String> load(String key) {
    String name = "load " + loads++ + " of " + key;
    Sinks.One<String> result = Sinks.one();
    int fate = random.nextInt(8);
    if (fate > 0) {
      loaderEndings.add(
          new Step(
              name + " ends",
              () -> {
                loaderEndings.removeIf(step -> step.name().equals(name + " ends"));
                (switch (fate) {
                      case 1 -> result.tryEmitEmpty();
                      case 2 -> result.tryEmitError(new IOException(name));
                      default -> result.tryEmitValue(name);
                    })
                    .orThrow();
              }));
    }
    return result.asMono();
  }

  List<Step> loaderEndings() {
    return List.copyOf(loaderEndings);
  }

  List<Call> unfinished() {
    return calls.stream().filter(call -> !call.outcome.isDone()).toList();
  }

  List<Step> cancellations() {
    return unfinished().stream()
        .map(call -> new Step(call.name + " cancelled", () -> call.outcome.cancel(false)))
        .toList();
  }
}
