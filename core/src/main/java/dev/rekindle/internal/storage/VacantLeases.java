package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Session;
import java.util.List;

/**
 * Leases keys that hold nothing, for a cache without indexes. A lone key needs no script. For the
 * loop only.
 */
final class VacantLeases extends ScriptBatcher {
  VacantLeases(Store store) {
    super(store, Scripts.ACQUIRE_VACANT, Shape.KEYS, true);
  }

  @Override
  protected Command command(int partition, List<Item> batch, Session session) {
    long token = store.nextStamp();
    batch.forEach(item -> item.stamp = token);
    // Dated by the upper bound, so that it is the native TTL which ends it.
    byte[] lease = Entry.header(session.now(), 'L', token, store.leaseMillis, 0);
    if (batch.size() > 1) {
      return bare(Scripts.ACQUIRE_VACANT, partition, batch).add(lease).add(store.leaseMillis);
    }
    return Command.set(128)
        .add(store.keyspace.prefix(partition), batch.get(0).key.id)
        .add(lease)
        .add("NX")
        .add("PX")
        .add(store.leaseMillis);
  }

  @Override
  protected void complete(Item item, int index, Reply reply, Session session) {
    Object answer = reply.get(index);
    int code = answer instanceof Long number ? number.intValue() : answer == null ? 0 : 1;
    item.completion.done(new Completion.Outcome(code, null, 0, item.sentAt(), item.stamp));
  }
}
