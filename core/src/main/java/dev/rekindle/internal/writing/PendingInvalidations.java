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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Remembers what a failed write may have left stale in Redis, and invalidates it when Redis is
 * back. Until then the key is suspect, and this instance does not read it. A failed invalidation of
 * a tag or of everything, or too many failed writes, makes every key suspect. Thread-safe.
 *
 * <p>Writes do not end in the order in which they began: one is refused at once while an earlier
 * one still waits. So each takes a ticket when it begins, and only a later write makes up for a
 * failure.
 */
public final class PendingInvalidations {
  private static final int KEYS_AT_A_TIME = 512;
  private static final int FEWEST_KEYS = 20_000;
  private static final int MAX_TAGS = 100;
  private static final long RETRY_MILLIS = 100;
  private static final Object EVERYTHING = new Object();

  /** One thing to invalidate. Compared by identity, so that success settles only what it covers. */
  private static final class Invalidation {
    private final Mono<Void> invalidation;

    /** That of the latest write which failed. It matters only for a key. */
    private final long ticket;

    private volatile RuntimeException cause;
    private volatile boolean superseded;

    private Invalidation(Mono<Void> invalidation, long ticket, RuntimeException cause) {
      this.ticket = ticket;
      this.invalidation = invalidation;
      this.cause = cause;
    }
  }

  /** A write that failed. */
  record Failure(long ticket, RuntimeException cause) {}

  private final Router router;
  private final Map<Key, Invalidation> keys = new ConcurrentHashMap<>();
  private final Map<Object, Invalidation> sweeping = new ConcurrentHashMap<>();
  private final AtomicBoolean retrying = new AtomicBoolean();
  private final AtomicInteger heaviestKey = new AtomicInteger();
  private final AtomicLong tickets = new AtomicLong();

  /** The latest failure whose key was not kept, because everything was to be invalidated. */
  private final AtomicReference<@Nullable Failure> unlisted = new AtomicReference<>();

  public PendingInvalidations(Router router) {
    this.router = router;
  }

  /** Returns why the key must not be read from Redis, or null if it may be. */
  public @Nullable RuntimeException pendingFailure(Key key) {
    if (isIdle()) {
      return null;
    }
    Invalidation pending = keys.get(key);
    if (pending == null) {
      pending = sweeping.values().stream().findAny().orElse(null);
    }
    if (pending == null) {
      return null;
    }
    return pending.cause instanceof RedisSetupException
        ? Failures.again(pending.cause)
        : new RedisUnavailableException(
            "A failed write to this key has not been repaired yet", pending.cause);
  }

  boolean isSuspect(Key key) {
    return !isIdle() && (!sweeping.isEmpty() || keys.containsKey(key));
  }

  /** Returns whether no key is suspect. */
  public boolean isIdle() {
    return keys.isEmpty() && sweeping.isEmpty();
  }

  /** Returns a number greater than that of every write which began before. */
  long nextTicket() {
    return tickets.incrementAndGet();
  }

  void rememberKey(Key key, Mono<Void> invalidation, Mono<Void> clear, Failure failure) {
    if (!keys.containsKey(key) && (isFull(key) || sweeping.containsKey(EVERYTHING))) {
      unlisted.updateAndGet(
          latest -> latest != null && latest.ticket > failure.ticket ? latest : failure);
      rememberEverything(clear, failure.cause);
    } else {
      keys.compute(
          key,
          (_, known) ->
              new Invalidation(
                  invalidation,
                  Math.max(failure.ticket, known == null ? 0 : known.ticket),
                  failure.cause));
      retryLater();
    }
  }

  /**
   * A key takes about an eighth of the memory of a pending operation, so those of any call that
   * there was room for fit, and it costs no other entry.
   */
  private boolean isFull(Key key) {
    long weight = heaviestKey.accumulateAndGet(key.weight(), Math::max);
    return keys.size() * weight >= Math.max(FEWEST_KEYS, router.admission().limit());
  }

  /**
   * Returns the failure of a later write whose key is unknown, or null. It may have been the key of
   * this ticket's write, which the invalidation of everything can have passed over.
   */
  @Nullable Failure unlistedAfter(long ticket) {
    Failure latest = unlisted.get();
    return latest != null && latest.ticket > ticket ? latest : null;
  }

  void rememberTag(String tag, Mono<Void> invalidation, Mono<Void> clear, RuntimeException cause) {
    if (sweeping.size() >= MAX_TAGS) {
      rememberEverything(clear, cause);
    } else {
      sweeping.put(tag, new Invalidation(invalidation, 0, cause));
      retryLater();
    }
  }

  void rememberEverything(Mono<Void> clear, RuntimeException cause) {
    // Not before every primary is back, or the healthy ones would be emptied again and again.
    sweeping.put(EVERYTHING, new Invalidation(router.ping().then(clear), 0, cause));
    retryLater();
  }

  /**
   * Notes that a write which replaces the key is under way. If that fails, it is remembered anew.
   */
  void supersede(Key key, long ticket) {
    Invalidation pending = earlierThan(ticket, key);
    if (pending != null) {
      pending.superseded = true;
    }
  }

  /** Notes that a write has replaced the key, which makes up for the failures before it. */
  void settle(Key key, long ticket) {
    Invalidation pending = earlierThan(ticket, key);
    if (pending != null) {
      keys.remove(key, pending);
    }
  }

  private @Nullable Invalidation earlierThan(long ticket, Key key) {
    Invalidation pending = keys.isEmpty() ? null : keys.get(key);
    return pending != null && pending.ticket < ticket ? pending : null;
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

  /** Tries each invalidation once. */
  public Mono<Void> retry() {
    return retry(keys, KEYS_AT_A_TIME).then(retry(sweeping, 1));
  }

  private static <S> Mono<Void> retry(Map<S, Invalidation> invalidations, int concurrency) {
    return Flux.fromIterable(invalidations.entrySet())
        .filter(entry -> !entry.getValue().superseded)
        .flatMap(
            entry ->
                entry
                    .getValue()
                    .invalidation
                    .doOnSuccess(done -> invalidations.remove(entry.getKey(), entry.getValue()))
                    .doOnError(RuntimeException.class, failure -> entry.getValue().cause = failure)
                    .then(Mono.<Invalidation>empty())
                    .onErrorReturn(entry.getValue()),
            concurrency)
        .take(FEWEST_KEYS, false) // So many failures show that the others would fail too.
        .then();
  }
}
