package dev.rekindle.internal.writing;

import dev.rekindle.OverloadedException;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.Encoding;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Write;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Takes values out of an expiring cache, which holds the only copy of each. So a value is deleted
 * only after it has been decoded. Thread-safe.
 */
public record Remover<K, V>(String cacheName, Encoding<K, V> encoding, WritePipeline writes) {
  private static final int ATTEMPTS = 200;

  /** Emits the removed value on a user thread. Cancelling does not stop it. */
  public Mono<V> remove(K key) {
    return Mono.create(caller -> attempt(encoding.key(key), 0, null, 1, caller));
  }

  private void attempt(Key key, long stamp, @Nullable V decoded, int attempt, MonoSink<V> caller) {
    writes
        .one(
            () -> Write.removeIfSeen(key, stamp),
            outcome -> {
              carryOn(key, outcome, decoded, attempt, caller);
              return null;
            })
        .subscribe(null, caller::error);
  }

  private void carryOn(
      Key key, Completion.Outcome outcome, @Nullable V decoded, int attempt, MonoSink<V> caller) {
    Entry unseen = outcome.entry();
    if (unseen == null) {
      caller.success(outcome.applied() ? decoded : null);
      return;
    }
    V value = encoding.decode(unseen);
    if (value == null) {
      throw encoding.undecodable();
    }
    if (attempt == ATTEMPTS) {
      throw new OverloadedException(
          "A remove in cache \"%s\" was not applied: other writers changed its key during each of %d attempts"
              .formatted(cacheName, ATTEMPTS));
    }
    attempt(key, unseen.stamp(), value, attempt + 1, caller);
  }
}
