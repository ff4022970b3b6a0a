package dev.rekindle.internal.loading;

import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.storage.Reading;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Follows one key on the tracked connection. For the loop only. */
final class KeyWatch {
  private final Reader trackedReader;
  private final Key key;
  private Sinks.Empty<Reading> change = Sinks.unsafe().empty();

  KeyWatch(Reader trackedReader, Key key) {
    this.trackedReader = trackedReader;
    this.key = key;
  }

  /** Emits what the key holds now, and again after each change. Each read renews the tracking. */
  Flux<Reading> readings() {
    return Flux.defer(
            () -> {
              change = Sinks.unsafe().empty();
              return trackedReader.fetch(key).concatWith(change.asMono());
            })
        .repeat();
  }

  void changed() {
    change.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
