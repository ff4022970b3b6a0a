package dev.rekindle.internal.writing;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.EntryWriter;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Scanner;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.storage.TagAudit;
import dev.rekindle.internal.storage.TagIndex;
import dev.rekindle.internal.storage.Write;
import dev.rekindle.internal.transport.Router;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Deletes by key, by tag or wholesale, in bounded steps. It remembers no failures. Thread-safe. */
final class Eraser {
  private final Router router;
  private final Keyspace keyspace;
  private final EntryWriter writer;
  private final Scanner scanner;
  private final TagIndex tagIndex;
  private final TagAudit audit;
  private volatile Set<TagAudit.Evictions> lastChecked = Set.of();

  Eraser(Router router, Keyspace keyspace, ScriptEnvelope envelope, EntryWriter writer) {
    this.router = router;
    this.keyspace = keyspace;
    this.writer = writer;
    this.scanner = new Scanner(envelope);
    this.tagIndex = new TagIndex(envelope);
    this.audit = new TagAudit(tagIndex);
  }

  Mono<Void> key(Key key) {
    return erase(List.of(key), Write::delete);
  }

  Mono<Void> everything() {
    // The near cache may still hold a key that another instance has just deleted.
    return scan(scanner.entries().concatWith(scanner.tagged()), Write::delete)
        .then(scanner.awaitPushes());
  }

  Mono<Void> tag(byte[] tag) {
    return router
        .partitions()
        .flatMapDelayError(
            partition ->
                tagIndex
                    .invalidate(partition, tag)
                    .concatMap(page -> eraseTagged(partition, tag, page), 1),
            64,
            1)
        .onErrorMap(Exceptions::isMultiple, all -> Exceptions.unwrapMultiple(all).get(0))
        .then(eraseUnindexed())
        .then(scanner.awaitPushes());
  }

  private Mono<Void> eraseTagged(int partition, byte[] tag, TagIndex.Page page) {
    List<Key> keys = page.keys();
    Mono<Void> oneByOne = erase(keys, key -> Write.deleteIfTagged(key, tag));
    if (!page.droppable() || keys.isEmpty()) {
      return oneByOne;
    }
    return tagIndex
        .drop(partition, tag, keys)
        .doOnSuccess(done -> keys.forEach(keyspace::written))
        // At maxmemory, older versions refuse even a transaction that only deletes.
        .onErrorResume(
            failure -> !(failure instanceof RedisUnavailableException), refusal -> oneByOne);
  }

  /**
   * An index that was evicted has left entries whose tags are unknown, so they all go. Finding them
   * takes a scan, which is skipped if no server has evicted anything since the last one. This comes
   * last, as the index can also be evicted between pages.
   */
  private Mono<Void> eraseUnindexed() {
    return audit
        .evictions()
        .filter(evictions -> !lastChecked.equals(evictions))
        .flatMap(evictions ->
            audit
                .isComplete()
                .filter(complete -> !complete)
                .flatMap(unknown ->
                    audit.complete(scan(scanner.entries(), Write::deleteIfMissingFromTagIndex)))
                .doOnSuccess(done -> lastChecked = evictions));
  }

  private Mono<Void> scan(Flux<List<Key>> pages, Function<Key, Write> deletion) {
    return pages.concatMap(page -> erase(page, deletion), 1).then();
  }

  private Mono<Void> erase(List<Key> keys, Function<Key, Write> deletion) {
    return Countdown.all(
        router.loop(),
        keys,
        (key, done) ->
            writer.write(
                deletion.apply(key),
                Completion.of(
                    outcome -> {
                      keyspace.written(key);
                      done.done(outcome);
                    },
                    done::failed)));
  }
}
