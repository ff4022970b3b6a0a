package dev.rekindle.contract;

import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** A loader whose calls hang until the test ends them, which puts a race in a chosen order. */
public final class ManualLoader<K, V> implements Function<K, Mono<V>> {
  private final List<Call<K, V>> calls = new CopyOnWriteArrayList<>();

  /** One subscription to the loader. */
  public record Call<K, V>(K key, CompletableFuture<V> result) {
    public void complete(V value) {
      result.complete(value);
    }

    public void completeEmpty() {
      result.complete(null);
    }

    public void fail(Throwable error) {
      result.completeExceptionally(error);
    }

    public void awaitCancellation() {
      eventually(() -> assertThat(result).isCancelled());
    }
  }

  @Override
  public Mono<V> apply(K key) {
    return Mono.fromFuture(() -> {
      Call<K, V> call = new Call<>(key, new CompletableFuture<>());
      calls.add(call);
      return call.result();
    });
  }

  /**
   * Returns a loader whose first call is this one's, for a caller that a soft timeout may send
   * round again to a second load.
   */
  public Function<K, Mono<V>> onceThen(Function<K, Mono<V>> later) {
    return key -> (calls.isEmpty() ? this : later).apply(key);
  }

  /** Waits for a call, counting from 1. */
  public Call<K, V> call(int number) {
    eventually(() -> assertThat(calls).as("loader calls").hasSizeGreaterThanOrEqualTo(number));
    return calls.get(number - 1);
  }

  public int count() {
    return calls.size();
  }
}
