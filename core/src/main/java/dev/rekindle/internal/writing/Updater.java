package dev.rekindle.internal.writing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.OverloadedException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.policy.Backoff;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Ending;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reading;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.storage.Write;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Changes live values atomically: it reads one, applies a function, and stores the result if the
 * key still holds what was read, or else starts again. This cache's updates of one key take turns,
 * so that only other writers make them start again. Its publishers are thread-safe, and cancelling
 * them stops nothing.
 */
public final class Updater<K, V> {
  private static final int ATTEMPTS = 200;
  private static final Backoff PAUSE = new Backoff(1, 32);

  /** Bounds the values that have been read and wait for a function or for their write. */
  private static final int KEYS_AT_A_TIME = 256;

  private record Turn<V>(Mono<V> work, MonoSink<V> caller) {}

  private final String cacheName;
  private final Contents contents;
  private final Loop loop;
  private final Scheduler userThread;
  private final Scheduler functionThread;
  private final Admission admission;
  private final Encoding<K, V> encoding;
  private final Function<Key, Mono<Reading>> reader;
  private final WritePipeline writes;
  private final ScriptEnvelope envelope;
  private final Mono<Void> released;

  // For the loop only. The head of a key's queue is running, unless the key is unstarted.
  private final Map<Key, Queue<Turn<V>>> turns = new HashMap<>();
  private final Queue<Key> unstarted = new ArrayDeque<>();

  public Updater(
      CacheSpec<K, V> spec,
      Loop loop,
      Scheduler userThread,
      Admission admission,
      Encoding<K, V> encoding,
      Function<Key, Mono<Reading>> reader,
      WritePipeline writes,
      ScriptEnvelope envelope,
      Mono<Void> released) {
    this.envelope = envelope;
    this.released = released;
    this.cacheName = spec.name;
    this.contents = spec.contents;
    this.loop = loop;
    this.userThread = userThread;
    this.functionThread = requireNonNullElse(spec.scheduler, Schedulers.immediate());
    this.admission = admission;
    this.encoding = encoding;
    this.reader = reader;
    this.writes = writes;
  }

  /**
   * Emits what it stored, on a user thread. It is empty if there is no live value, or if the
   * function returns null.
   */
  public Mono<V> update(K key, Function<V, @Nullable V> function, Supplier<Ending> ending) {
    return Mono.<V>create(
            sink -> {
              Key id = encoding.key(key);
              Turn<V> turn = new Turn<>(attempt(key, id, function, ending.get(), 1), sink);
              admission.enter(id.weight());
              loop.execute(() -> enqueue(id, turn));
            })
        .publishOn(userThread);
  }

  private Mono<V> attempt(
      K key, Key id, Function<V, @Nullable V> function, Ending ending, int attempt) {
    return reader
        .apply(id)
        .onErrorResume(RedisUnavailableException.class, failure -> unread(id, failure))
        .mapNotNull(Updater::liveValue)
        .publishOn(userThread) // first, as the cache's scheduler may run a task on its caller
        .publishOn(functionThread)
        .flatMap(read -> {
          V current = decode(read);
          V changed = current == null ? null : function.apply(current);
          return changed == null
              ? Mono.empty()
              : writes
                  .one(
                      () ->
                          Write.replace(
                              id, read, encoding.entryWithoutLifetime(key, changed), ending),
                      Completion.Outcome::applied)
                  .map(applied -> applied ? Optional.of(changed) : Optional.<V>empty());
        })
        .flatMap(stored ->
            Mono.justOrEmpty(stored)
                .switchIfEmpty(
                    Mono.defer(() ->
                        pause(attempt).then(attempt(key, id, function, ending, attempt + 1)))));
  }

  /** A copy that should have changed must not stay, as after any other write that failed. */
  private Mono<Reading> unread(Key id, RuntimeException failure) {
    return contents.isReplaceable()
        ? writes.one(() -> Write.deleteCopy(id), _ -> null)
        : Mono.error(failure);
  }

  /** A deadline that is too close to call is left to the script. */
  private static @Nullable Entry liveValue(Reading reading) {
    Entry entry = reading.entry();
    return entry != null
            && entry.kind() == Entry.Kind.VALUE
            && reading.earliestNow() < entry.deadline()
        ? entry
        : null;
  }

  private @Nullable V decode(Entry entry) {
    V value = encoding.decode(entry);
    if (value == null && !contents.isReplaceable()) {
      throw encoding.undecodable();
    }
    return value;
  }

  private Mono<?> pause(int attempts) {
    if (attempts == ATTEMPTS) {
      return Mono.error(
          new OverloadedException(
              "An update in cache \"%s\" was not applied: other writers changed its key during each of %d attempts"
                  .formatted(cacheName, ATTEMPTS)));
    }
    long millis = ThreadLocalRandom.current().nextLong(PAUSE.after(attempts));
    return Mono.delay(Duration.ofMillis(millis), loop.scheduler()).takeUntilOther(released);
  }

  private void enqueue(Key id, Turn<V> turn) {
    Queue<Turn<V>> queue = turns.computeIfAbsent(id, _ -> new ArrayDeque<>(2));
    queue.add(turn);
    if (queue.size() == 1) {
      unstarted.add(id);
      startTurns();
    }
  }

  private void startTurns() {
    while (!unstarted.isEmpty()
        && turns.size() - unstarted.size() < envelope.valuesAtATime(KEYS_AT_A_TIME)) {
      Key id = unstarted.remove();
      requireNonNull(turns.get(id))
          .element()
          .work
          .singleOptional()
          .subscribe(
              stored -> loop.execute(() -> ended(id, stored.orElse(null), null)),
              failure -> loop.execute(() -> ended(id, null, failure)));
    }
  }

  /** In an outage, those behind it would each wait as long again, so they fail with it. */
  private void ended(Key id, @Nullable V stored, @Nullable Throwable failure) {
    Queue<Turn<V>> queue = requireNonNull(turns.get(id));
    do {
      MonoSink<V> caller = queue.remove().caller;
      admission.leave(id.weight());
      if (failure == null) {
        caller.success(stored);
      } else {
        caller.error(failure);
      }
    } while (failure instanceof RedisUnavailableException && !queue.isEmpty());
    if (queue.isEmpty()) {
      turns.remove(id);
    } else {
      unstarted.add(id);
    }
    startTurns();
  }
}
