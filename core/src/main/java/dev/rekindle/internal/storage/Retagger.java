package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Loop;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Gives an expiring cache's entries the tags that they were written without. Thread-safe. */
public final class Retagger {
  private final Loop loop;
  private final Scheduler userThread;
  private final Encoding<?, ?> encoding;
  private final Reader reader;
  private final EntryWriter writer;

  public Retagger(
      Loop loop, Scheduler userThread, ScriptEnvelope envelope, Encoding<?, ?> encoding) {
    ReplyBudget budget = new ReplyBudget(loop);
    this.loop = loop;
    this.userThread = userThread;
    this.encoding = encoding;
    this.reader = new Reader(envelope, Reader.Tracking.OFF, budget);
    this.writer = new EntryWriter(envelope, budget);
  }

  /** Tags a key's entry, unless it cannot be decoded. Ends on the loop. */
  public Mono<?> retag(Key key) {
    return reader
        .fetch(key)
        .mapNotNull(Reading::entry)
        .filter(entry -> entry.kind() == Entry.Kind.VALUE)
        .publishOn(userThread)
        .mapNotNull(entry -> {
          byte[] tags = encoding.tagsOf(key, entry);
          return tags == null ? null : Write.retag(key, entry, tags);
        })
        .flatMap(write -> Completion.toMono(loop, done -> writer.write(write, done)))
        .publishOn(loop.scheduler());
  }
}
