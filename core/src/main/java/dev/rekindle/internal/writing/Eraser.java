package dev.rekindle.internal.writing;

import dev.rekindle.internal.storage.Completion;
import dev.rekindle.internal.storage.EntryWriter;
import dev.rekindle.internal.storage.Invalidator;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.Reclaimer;
import dev.rekindle.internal.storage.Scanner;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.storage.Write;
import dev.rekindle.internal.transport.Router;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** Invalidates by key, by tag or wholesale. It remembers no failures. Thread-safe. */
final class Eraser {
  private final Router router;
  private final Keyspace keyspace;
  private final EntryWriter writer;
  private final Scanner scanner;
  private final Invalidator invalidator;

  Eraser(
      Router router,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      EntryWriter writer,
      Reclaimer reclaimer) {
    this.router = router;
    this.keyspace = keyspace;
    this.writer = writer;
    this.scanner = new Scanner(envelope);
    this.invalidator = new Invalidator(envelope, reclaimer);
  }

  Mono<Void> copy(Key key) {
    return erase(List.of(key), Write::deleteCopy);
  }

  Mono<Void> everything(Invalidator.Reach reach) {
    return invalidator.everything(reach);
  }

  Mono<Void> tag(byte[] tag, Invalidator.Reach reach) {
    // The near cache may still hold a key that another instance has just deleted.
    return invalidator
        .tag(tag, reach, keys -> erase(keys, key -> Write.deleteIfTagged(key, tag)))
        .then(Mono.defer(() -> keyspace.hasNearCache() ? scanner.awaitPushes() : Mono.empty()));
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
