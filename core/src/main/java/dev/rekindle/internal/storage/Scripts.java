package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Script;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Lua scripts, each put together from the shared fragments that it uses and its own file. */
final class Scripts {
  static final Script PUT = join(Stream.of("put"));
  static final Script TRACKED_READ = new Script(read("tracked-read"));
  static final Script ACQUIRE_VACANT = join(Stream.of("acquire-vacant"));
  static final Script COMMIT_PLAIN = new Script(read("commit-plain"));
  static final Script PUT_TTLS = join(Stream.of("put-ttls"));
  static final Script WRITE = changingEntries("write");
  static final Script ACQUIRE = changingEntries("acquire");
  static final Script COMMIT = changingEntries("commit");
  static final Script RENEW = changingEntries("renew");
  static final Script RELEASE = changingEntries("release");
  static final Script TAGGED = load("lib/tags", "tagged");
  static final Script REINDEX = load("lib/tiers", "lib/tags", "reindex");
  static final Script CLAIM = load("lib/tiers", "lib/tags", "claim");
  static final Script REDELIVER = load("lib/tiers", "redeliver");
  static final Script SETTLE_CLAIM = load("lib/tiers", "settle-claim");
  static final Script SETTLE = load("lib/tiers", "settle");
  static final Script DEAD_LETTERS = load("lib/tiers", "dead-letters");
  static final Script BACKLOG = load("lib/tiers", "backlog");

  private Scripts() {}

  private static Script changingEntries(String file) {
    return load("lib/tiers", "lib/tags", "lib/store", file);
  }

  private static Script load(String... files) {
    return join(Stream.concat(Stream.of("lib/entry"), Stream.of(files)));
  }

  private static Script join(Stream<String> files) {
    return new Script(
        Stream.concat(Stream.of("lib/clock"), files)
            .map(Scripts::read)
            .collect(Collectors.joining()));
  }

  private static String read(String file) {
    try (InputStream in = requireNonNull(Scripts.class.getResourceAsStream(file + ".lua"), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
