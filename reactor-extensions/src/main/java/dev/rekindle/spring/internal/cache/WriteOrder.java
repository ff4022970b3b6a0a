package dev.rekindle.spring.internal.cache;

import dev.rekindle.OverloadedException;
import dev.rekindle.operators.internal.CacheUpdate;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Keeps one cache's reads and writes behind the earlier writes that nobody could wait for, such as
 * a {@code void} method's on an event loop.
 *
 * <p>A sweep is a write of many keys: a clear, or an eviction by tag. A call on one key follows the
 * writes of that key and the sweeps. A sweep follows the writes of all keys. Nothing else is held
 * up. A null key below stands for all keys.
 */
public final class WriteOrder {
  private static final int MOST_HELD = 100_000;
  private static final CompletableFuture<Void> NOTHING = CompletableFuture.allOf();

  /** The last write of each key, among those that came after the last sweep. */
  private final Map<Object, CompletableFuture<Void>> byKey = new HashMap<>();

  private CompletableFuture<Void> keysBeforeSweeps = NOTHING;
  private CompletableFuture<Void> sweeps = NOTHING;
  private volatile int unfinished;
  private int held;

  /** Marks a write as one that its caller does not wait for. */
  static Mono<Void> unawaited(Mono<Void> write) {
    return write.contextWrite(context -> context.put(WriteOrder.class, true));
  }

  /** Starts a read once the writes that it must see have ended. */
  public <T> Mono<T> read(@Nullable Object key, Mono<T> read) {
    return Mono.defer(() -> unfinished == 0 ? read : after(writesOf(key), read));
  }

  CacheUpdate write(@Nullable Object key, CacheUpdate update) {
    return update.with(write(key, update.certain()), write(key, update.inDoubt()));
  }

  private Mono<Void> write(@Nullable Object key, Mono<Void> write) {
    return Mono.deferContextual(
        context -> context.hasKey(WriteOrder.class) ? enqueue(key, write) : read(key, write));
  }

  private synchronized CompletableFuture<Void> writesOf(@Nullable Object key) {
    return both(sweeps, key == null ? allKeys() : byKey.getOrDefault(key, NOTHING));
  }

  private CompletableFuture<Void> allKeys() {
    return both(
        keysBeforeSweeps,
        CompletableFuture.allOf(byKey.values().toArray(CompletableFuture<?>[]::new)));
  }

  private synchronized Mono<Void> enqueue(@Nullable Object key, Mono<Void> write) {
    CompletableFuture<Void> earlier = key == null ? allKeys() : writesOf(key);
    boolean isHeld = !earlier.isDone();
    if (isHeld && held >= MOST_HELD) {
      throw new OverloadedException(
          MOST_HELD + " writes from event loops are waiting for earlier ones of their cache");
    }
    CompletableFuture<Void> ended = new CompletableFuture<>();
    if (key == null) {
      keysBeforeSweeps = earlier;
      byKey.clear();
      sweeps = both(sweeps, ended);
    } else {
      byKey.put(key, ended);
    }
    count(1, isHeld);
    return after(earlier, write)
        .doFinally(_ -> {
          ended(key, ended, isHeld);
          ended.complete(null);
        });
  }

  private synchronized void ended(
      @Nullable Object key, CompletableFuture<Void> write, boolean wasHeld) {
    if (key != null) {
      byKey.remove(key, write);
    }
    count(-1, wasHeld);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the lock.
  private void count(int change, boolean isHeld) {
    unfinished += change;
    held += isHeld ? change : 0;
  }

  private static CompletableFuture<Void> both(
      CompletableFuture<Void> one, CompletableFuture<Void> other) {
    if (one.isDone() || other.isDone()) {
      return one.isDone() ? other : one;
    }
    return CompletableFuture.allOf(one, other);
  }

  /** The change of threads keeps a long line of writes that fail at once off a single stack. */
  private static <T> Mono<T> after(CompletableFuture<Void> earlier, Mono<T> next) {
    return earlier.isDone()
        ? next
        : Mono.fromFuture(earlier.thenRunAsync(() -> {}, VirtualThreads.EXECUTOR)).then(next);
  }
}
