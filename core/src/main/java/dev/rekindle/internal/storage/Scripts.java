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
  static final Script TRACKED_READ = new Script(read("tracked-read"));
  static final Script UNLIST = new Script(read("unlist"));
  static final Script RECOGNISE = new Script(read("recognise"));
  static final Script SWAP = new Script(read("lib/clock") + read("swap"));
  static final Script ACQUIRE_VACANT = load("acquire-vacant", "state");
  static final Script COMMIT_PLAIN = load("commit-plain", "state", "staged");
  static final Script WRITE_PLAIN = load("write-plain", "state", "owner", "changes", "staged");
  static final Script WRITE = changingEntries("write");
  static final Script ACQUIRE = changingEntries("acquire");
  static final Script COMMIT = changingEntries("commit");
  static final Script RENEW = changingEntries("renew");
  static final Script RELEASE = changingEntries("release");
  static final Script TIDY = changingEntries("tidy");
  static final Script CLAIM =
      load(
          "claim",
          "state",
          "owner",
          "entry",
          "validity",
          "tiers",
          "tags",
          "masks",
          "listed",
          "event-id");
  static final Script CLEAR = load("clear", "state", "state-change");
  static final Script GO_ALONE = load("go-alone", "state", "state-change");
  static final Script RECLAIM = load("reclaim", "state", "state-change", "entry", "tags");
  static final Script INVALIDATE_TAG =
      load("invalidate-tag", "state", "state-change", "changes", "entry", "tags");
  static final Script ADOPT_OVERDUE = load("adopt-overdue", "entry", "tiers");
  static final Script LIST = withoutSettings("list");
  static final Script GROUPS = withoutSettings("groups");
  static final Script DISTRIBUTE = withoutSettings("distribute");
  static final Script REDELIVER = withoutSettings("redeliver", "group", "listed");
  static final Script SETTLE_CLAIM = withoutSettings("settle-claim", "group", "masks", "event-id");
  static final Script SETTLE = withoutSettings("settle", "group", "dead");
  static final Script SETTLE_DEAD = withoutSettings("settle-dead", "group", "dead");
  static final Script ADOPT_EVENT = withoutSettings("adopt-event", "group");
  static final Script DEAD_LETTERS = withoutSettings("dead-letters", "group");
  static final Script BACKLOG = withoutSettings("backlog", "group", "masks");

  private Scripts() {}

  private static Script changingEntries(String file) {
    return load(
        file, "state", "owner", "changes", "entry", "validity", "tiers", "tags", "staged", "store");
  }

  private static Script load(String file, String... fragments) {
    return assemble(file, Stream.concat(Stream.of("settings"), Stream.of(fragments)));
  }

  private static Script withoutSettings(String file, String... fragments) {
    return assemble(file, Stream.of(fragments));
  }

  private static Script assemble(String file, Stream<String> fragments) {
    return new Script(
        Stream.concat(Stream.of("clock"), fragments)
                .map(fragment -> read("lib/" + fragment))
                .collect(Collectors.joining())
            + read(file));
  }

  private static String read(String file) {
    try (InputStream in = requireNonNull(Scripts.class.getResourceAsStream(file + ".lua"), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
