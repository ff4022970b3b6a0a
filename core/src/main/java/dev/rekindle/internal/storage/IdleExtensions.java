package dev.rekindle.internal.storage;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Restarts the idle timeouts of values that were read. An extension is applied if the value did not
 * reach its deadline first. For the loop only.
 */
public final class IdleExtensions {
  /** The callers of one read share an extension. A later read needs a later one. */
  private record Read(Key key, Entry entry) {}

  private final Keyspace keyspace;
  private final EntryWriter writer;
  private final Map<Read, List<Completion>> waiting = new HashMap<>();

  public IdleExtensions(ScriptEnvelope envelope) {
    this.keyspace = envelope.keyspace;
    this.writer = new EntryWriter(envelope, new ReplyBudget(envelope.router.loop()));
  }

  public void extend(Key key, Entry entry, Completion completion) {
    Read read = new Read(key, entry);
    List<Completion> callers = waiting.computeIfAbsent(read, _ -> new ArrayList<>());
    callers.add(completion);
    if (callers.size() == 1) {
      writer.write(
          Write.extend(key, entry),
          Completion.of(
              outcome -> {
                waiting.remove(read);
                keyspace.written(key);
                callers.forEach(caller -> caller.done(outcome));
              },
              failure -> {
                waiting.remove(read);
                callers.forEach(caller -> caller.failed(failure));
              }));
    }
  }
}
