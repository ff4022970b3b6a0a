package dev.rekindle.internal.loading;

import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Leases;
import dev.rekindle.internal.storage.Reader;
import dev.rekindle.internal.support.Counters;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes the phases of one cache's loads, and gives each what it uses. For the loop only. */
record PhaseFactory<K, V>(
    Loop loop,
    Executor userThread,
    Admission admission,
    Leases leases,
    Reader trackedReader,
    EntryJudge judge,
    ResultEncoder<K, V> encoder,
    LoadTimeout timeout,
    Counters counters) {

  Phase request(
      Key key, LeaseRequest.Kind kind, LeaseHistory history, Consumer<PhaseEnd<V>> onEnd) {
    return new LeaseRequest<>(leases, key, kind, history, onEnd);
  }

  /** Returns null once a load on another instance has had all its time. */
  @Nullable Phase watch(Key key, LeaseHistory history, Consumer<PhaseEnd<V>> onEnd) {
    if (history.giveUpAt == null) {
      history.giveUpAt = loop.millis() + timeout.millis() + leases.leaseMillis();
      history.waitingSince = loop.nextSequence();
      counters.leaseWaits.increment();
    }
    long giveUpAt = history.giveUpAt;
    return loop.millis() > giveUpAt
        ? null
        : new LeaseWatch<>(loop, new KeyWatch(trackedReader, key), judge, history, giveUpAt, onEnd);
  }

  Phase leased(Key key, long token, LoaderRun<V> run, Consumer<PhaseEnd<V>> onEnd) {
    return new LeasedLoad<>(
        loop, leases, trackedReader, admission, counters, key, token, run, onEnd);
  }

  Phase local(LoaderRun<V> run, Consumer<PhaseEnd<V>> onEnd) {
    return new LocalLoad<>(loop, run, onEnd);
  }

  /** Prepares a loader's call. The result of one that nobody shares is not encoded. */
  LoaderRun<V> run(
      KeyLoader<K, V> loader, WaitNode node, boolean shared, long validForCallersBefore) {
    return new LoaderRun<>(
        loop,
        userThread,
        loader.prepare(node),
        value -> shared ? encoder.encode(loader, value) : new LoadResult<>(value, null, null),
        timeout,
        validForCallersBefore);
  }
}
