package dev.rekindle.internal.expiry;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.Key;
import dev.rekindle.internal.storage.Keyspace;
import dev.rekindle.internal.storage.ScriptEnvelope;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * One consumer's sweep of a cache's sorted sets. Ticks and new demand drive it; without demand it
 * does nothing, and it never claims more than its consumer asked for. For the loop only.
 */
final class Sweep implements Keyspace.Observer {
  /** Takes what is claimed. */
  interface Consumer {
    /** Returns how many of the events count against its demand. */
    int accept(DueSet.Claimed claimed);

    /** Called with each session that the sweep reads from, until that has once not thrown. */
    void check(Session session);

    void failed(RedisSetupException failure);
  }

  /**
   * Bounds the work that one sweep has queued in Redis and for its consumer, whatever its demand.
   */
  private static final int MAX_CLAIMING = 1024;

  final Consumer consumer;
  final long visibilityMillis;
  final Router router;
  private final Keyspace keyspace;
  private final ScriptEnvelope envelope;
  private final Map<String, Source> sources = new LinkedHashMap<>();
  private final Set<Source> ready = new LinkedHashSet<>();
  private final Disposable.Composite subscriptions = Disposables.composite();
  private long earliestWake = Long.MIN_VALUE;
  private long demand;
  private int claiming;
  private int queued;
  private boolean starting;
  private boolean checked;
  private boolean claimDue;

  Sweep(
      Router router,
      Keyspace keyspace,
      ScriptEnvelope envelope,
      long visibilityMillis,
      Consumer consumer) {
    this.router = router;
    this.keyspace = keyspace;
    this.envelope = envelope;
    this.visibilityMillis = visibilityMillis;
    this.consumer = consumer;
  }

  void start(Flux<Long> ticks) {
    if (!isStopped()) {
      subscriptions.add(keyspace.observe(this));
      subscriptions.add(
          ticks
              .filter(tick -> isWorthATick())
              .subscribe(tick -> router.loop().execute(this::advance)));
    }
  }

  void stop() {
    subscriptions.dispose();
  }

  boolean isStopped() {
    return subscriptions.isDisposed();
  }

  void request(long count) {
    demand = Operators.addCap(demand, count);
    if (!claimDue) {
      // After the inbox, so that requests of one each add up to one claim.
      claimDue = true;
      router.loop().flushLater(this::advance);
    }
  }

  /** Ticks come on the loop. */
  private boolean isWorthATick() {
    return demand > 0 && router.loop().millis() >= earliestWake;
  }

  /** Looks at the sets that are due for it, and claims what demand allows. */
  void advance() {
    claimDue = false;
    if (isStopped() || demand == 0) {
      return;
    }
    if (sources.isEmpty()) {
      findSources();
      return;
    }
    long now = router.loop().millis();
    if (now >= earliestWake) {
      earliestWake = Long.MAX_VALUE;
      sources.values().forEach(source -> source.wakeIfDue(now));
    }
    while (!ready.isEmpty()
        && demand > claiming
        && claiming + queued < MAX_CLAIMING
        && !isStopped()) {
      // Round robin, so that no partition's backlog holds up the others.
      Source source = ready.iterator().next();
      ready.remove(source);
      source.claim(demand - claiming);
    }
  }

  private void findSources() {
    if (starting) {
      return;
    }
    starting = true;
    router.whenRouted(
        () -> {
          addSources();
          advance();
        },
        failure -> {
          starting = false;
          failed(failure);
        });
  }

  void retryPlanned(Key key) {
    sources.values().forEach(source -> source.retryPlanned(key));
  }

  private void addSources() {
    for (DueSet set : DueSet.of(envelope)) {
      sources.computeIfAbsent(set.redisKey(), _ -> new Source(this, set));
    }
    wakeBy(Long.MIN_VALUE);
  }

  void wakeBy(long millis) {
    earliestWake = Math.min(earliestWake, millis);
  }

  void hasCandidates(Source source) {
    ready.add(source);
  }

  void check(Session session) {
    if (!checked) {
      consumer.check(session);
      checked = true;
    }
  }

  /** Counts events into and out of the queue of the consumer's scheduler. */
  void queued(int change) {
    queued += change;
    request(0);
  }

  void claimStarted(int count) {
    claiming += count;
  }

  /** Sends the next claim first, so that Redis works on it while these events are decoded. */
  void claimEnded(int count, DueSet.@Nullable Claimed claimed) {
    advance();
    router.loop().execute(() -> handOver(count, claimed));
  }

  private void handOver(int count, DueSet.@Nullable Claimed claimed) {
    claiming -= count;
    int delivered = claimed == null ? 0 : consumer.accept(claimed);
    if (demand != Long.MAX_VALUE) {
      demand -= delivered;
    }
    request(0);
  }

  /** Outages pass by themselves; a set-up mistake is the consumer's to hear of. */
  void failed(Throwable failure) {
    if (failure instanceof RedisSetupException mistake && !isStopped()) {
      consumer.failed(mistake);
    }
  }

  @Override
  public void ownKeyPushed(String redisKey) {
    Source source = sources.get(redisKey);
    if (source != null) {
      source.changed();
    }
  }

  @Override
  public void reset() {
    sources.values().forEach(Source::changed);
    if (!sources.isEmpty()) {
      addSources(); // Another instance may have brought another tier table.
    }
  }
}
