package dev.rekindle.internal.writing;

import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.transport.Failures;
import dev.rekindle.internal.transport.Router;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Remembers what a failed write may have left stale in Redis, and invalidates it when Redis is
 * back. Until then the key is suspect, and this instance does not read it. A failed invalidation of
 * a tag or of everything, or too many failed writes, makes every key suspect. Thread-safe.
 */
public final class PendingInvalidations {
  private static final int MAX_KEYS = 20_000;
  private static final int MAX_TAGS = 100;
  private static final long RETRY_MILLIS = 100;
  private static final Object EVERYTHING = new Object();

  /** One thing to invalidate. Compared by identity, so that success settles only what it covers. */
  static final class Invalidation {
    private final Mono<Void> invalidation;
    private volatile RuntimeException cause;
    private volatile boolean superseded;

    private Invalidation(Mono<Void> invalidation, RuntimeException cause) {
      this.invalidation = invalidation;
      this.cause = cause;
    }
  }

  private final Router router;
  private final Map<Key, Invalidation> keys = new ConcurrentHashMap<>();
  private final Map<Object, Invalidation> sweeping = new ConcurrentHashMap<>();
  private final AtomicBoolean retrying = new AtomicBoolean();

  public PendingInvalidations(Router router) {
    this.router = router;
  }

  /** Returns why the key must not be read from Redis, or null if it may be. */
  public @Nullable RuntimeException pendingFailure(Key key) {
    if (isIdle()) {
      return null;
    }
    Invalidation repair = keys.get(key);
    if (repair == null) {
      repair = sweeping.values().stream().findAny().orElse(null);
    }
    if (repair == null) {
      return null;
    }
    return repair.cause instanceof RedisSetupException
        ? Failures.again(repair.cause)
        : new RedisUnavailableException(
            "A failed write to this key has not been repaired yet", repair.cause);
  }

  /** Returns whether no key is suspect. */
  public boolean isIdle() {
    return keys.isEmpty() && sweeping.isEmpty();
  }

  void rememberKey(Key key, Mono<Void> invalidation, Mono<Void> clear, RuntimeException cause) {
    if (keys.size() >= MAX_KEYS || sweeping.containsKey(EVERYTHING)) {
      rememberEverything(clear, cause);
    } else {
      keys.put(key, new Invalidation(invalidation, cause));
      retryLater();
    }
  }

  void rememberTag(String tag, Mono<Void> invalidation, Mono<Void> clear, RuntimeException cause) {
    if (sweeping.size() >= MAX_TAGS) {
      rememberEverything(clear, cause);
    } else {
      sweeping.put(tag, new Invalidation(invalidation, cause));
      retryLater();
    }
  }

  void rememberEverything(Mono<Void> clear, RuntimeException cause) {
    // Not before every primary is back, or the healthy ones would be emptied again and again.
    sweeping.put(EVERYTHING, new Invalidation(router.ping().then(clear), cause));
    retryLater();
  }

  /**
   * Notes that a write which replaces the key is under way. If that fails, it is remembered anew.
   */
  @Nullable Invalidation supersede(Key key) {
    Invalidation repair = isIdle() ? null : keys.get(key);
    if (repair != null) {
      repair.superseded = true;
    }
    return repair;
  }

  void settle(Key key, Invalidation repair) {
    keys.remove(key, repair);
  }

  private void retryLater() {
    if (!router.admission().isClosed() && retrying.compareAndSet(false, true)) {
      Loop loop = router.loop();
      loop.execute(() ->
          loop.after(RETRY_MILLIS, () -> retry().subscribe(null, Loop::dropped, this::retried)));
    }
  }

  private void retried() {
    retrying.set(false);
    if (!isIdle()) {
      retryLater();
    }
  }

  /** Tries each repair once. */
  public Mono<Void> retry() {
    return retry(keys, MAX_KEYS).then(retry(sweeping, 1));
  }

  private static <S> Mono<Void> retry(Map<S, Invalidation> invalidations, int concurrency) {
    return Flux.defer(() -> Flux.fromIterable(Map.copyOf(invalidations).entrySet()))
        .filter(entry -> !entry.getValue().superseded)
        .flatMap(
            entry ->
                entry
                    .getValue()
                    .invalidation
                    .doOnSuccess(done -> invalidations.remove(entry.getKey(), entry.getValue()))
                    .doOnError(RuntimeException.class, failure -> entry.getValue().cause = failure)
                    .onErrorComplete(),
            Math.min(concurrency, 512))
        .then();
  }
}
