package dev.rekindle.internal.storage;

/** Sends a cache's writes, in the order given. For the loop only. */
public final class Writer {
  private final Store store;
  private final ScriptBatcher batcher;

  public Writer(Store store) {
    this.store = store;
    this.batcher =
        new ScriptBatcher(store, Scripts.WRITE, ScriptBatcher.Shape.ofEntries(store), true);
  }

  public void write(Write write, Completion completion) {
    Draft draft = write.draft;
    byte[] head = write.deletes() ? Draft.NOTHING : store.headerTail(draft, store.nextStamp());
    ScriptBatcher.Item item =
        new ScriptBatcher.Item(
            write.key(), write.action, head, draft.payload, draft.tags, completion);
    item.replyBytes = write.action == 'R' ? store.valueBytes() : 0;
    batcher.submit(item);
  }
}
