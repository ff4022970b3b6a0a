package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.ExpiryGroup;
import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Partitions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Brings an expiring cache's data home from where it lay before: in format 0xF9, as an ordinary
 * cache, or in fewer partitions. Until all has come, an operation on a key first moves that key, so
 * the cache can be used meanwhile. Afterwards it keeps looking for what an instance of format 0xF9
 * still writes. For the loop only, but for its publishers.
 */
final class Takeover {
  private static final Logger LOG = LoggerFactory.getLogger(Takeover.class);
  private static final int KEYS_AT_A_TIME = 256;

  /** The safety net under pushes. */
  private static final long WATCHED_MILLIS = 120_000;

  private record Operation(Runnable send, Consumer<RuntimeException> onFailure) {}

  private final ScriptEnvelope envelope;
  private final Loop loop;
  private final Throttle warnings = new Throttle();
  private final Mono<Boolean> round = Opener.whileRunning(Mono.defer(this::roundInOnePlace));

  private final Mono<Descriptor> sharedDescription =
      Opener.whileRunning(Mono.defer(this::describedInOnePlace));

  /** The operations that wait, each key's in their order. */
  private final Map<Key, List<Operation>> waiting = new HashMap<>();

  private final ArrayDeque<Key> unstarted = new ArrayDeque<>();
  private final Disposable.Swap background = Disposables.swap();
  private final Disposable.Swap observing = Disposables.swap();
  private List<FormerPlace> sources = List.of();
  private boolean rescanDue;

  // The place for which each holds, so that nothing does once the cache has been followed.
  private @Nullable Partitions hasSources;
  private volatile @Nullable Partitions complete;
  private volatile @Nullable Partitions hasGroups;

  /** Until when the last round's findings stand, unless Redis pushes a change. */
  private long watchedUntil = Long.MIN_VALUE;

  Takeover(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.loop = envelope.router.loop();
  }

  private Partitions here() {
    return envelope.keyspace.partitions();
  }

  private boolean isComplete() {
    return !envelope.holdsData() || here().equals(complete);
  }

  /** Starts the rounds, unless they have been started or stopped. */
  void start() {
    if (observing.get() != null) {
      return;
    }
    observing.replace(
        envelope.keyspace.observe(
            new Keyspace.Observer() {
              @Override
              public void unmarkedKeyPushed() {
                reset();
              }

              @Override
              public void reset() {
                watchedUntil = Long.MIN_VALUE;
              }
            }));
    loop.execute(this::poll);
  }

  void stop() {
    observing.dispose();
    background.dispose();
  }

  private void poll() {
    if (loop.millis() < watchedUntil) {
      pollAfter(Opener.POLL_MILLIS);
      return;
    }
    // A move changes what is watched, so the round after it need not wait.
    long rest = isComplete() ? Opener.POLL_MILLIS : 0;
    Disposable.Swap running = Disposables.swap();
    if (background.replace(running)) {
      running.replace(
          round
              .then(Mono.defer(this::rescanIfDue))
              .doOnError(this::report)
              .subscribe(null, _ -> pollAfter(Opener.POLL_MILLIS), () -> pollAfter(rest)));
    }
  }

  private void pollAfter(long millis) {
    background.replace(loop.after(millis, this::poll));
  }

  /** Outages and set-up mistakes reach the cache's callers. */
  private void report(Throwable failure) {
    if (!(failure instanceof RedisUnavailableException || failure instanceof RedisSetupException)
        && !envelope.router.admission().isClosed()) {
      warnings.occurred(
          _ -> LOG.warn("Cache \"{}\" could not move its older data", envelope.cacheName, failure));
    }
  }

  /** Completes once nothing is known to lie elsewhere. */
  Mono<Void> completion() {
    return Mono.defer(() -> isComplete() ? Mono.empty() : round.then());
  }

  /** No tier lists an entry without a deadline, so only a scan finds one that came late. */
  private Mono<?> rescanIfDue() {
    if (!rescanDue) {
      return Mono.empty();
    }
    rescanDue = false;
    return envelope.opener.noteRescan().then(sources.getFirst().moveEntries());
  }

  private Mono<Boolean> roundInOnePlace() {
    return envelope.inOnePlace(Mono.defer(this::round));
  }

  private Mono<Descriptor> describedInOnePlace() {
    return envelope.inOnePlace(Mono.defer(this::described));
  }

  private Mono<Boolean> round() {
    Partitions began = here();
    return envelope
        .opener
        .watchDescriptor()
        .doOnNext(pushes -> watchedUntil = loop.millis() + (pushes ? WATCHED_MILLIS : 0))
        .then(described())
        .filter(_ -> began.equals(here()))
        .flatMap(descriptor -> {
          List<FormerPlace> places = sources;
          if (!descriptor.moved()) {
            complete = null;
            watchedUntil = Long.MIN_VALUE;
            return Flux.fromIterable(places)
                .concatMap(FormerPlace::moveEverything)
                .then(envelope.opener.noteMoved(descriptor.current()));
          }
          if (envelope.neverExpires) {
            long untilRescan = envelope.opener.untilRescan(descriptor);
            rescanDue = untilRescan <= 0;
            watchedUntil = Math.min(watchedUntil, loop.millis() + untilRescan);
          }
          FormerPlace shared = places.getFirst();
          return shared
              .hasDeadlines()
              .filter(found -> found)
              .doOnNext(_ -> complete = null)
              .flatMap(_ -> shared.moveDeadlines());
        })
        .doOnError(_ -> watchedUntil = Long.MIN_VALUE)
        .doOnSuccess(_ -> complete = began)
        .thenReturn(true);
  }

  /**
   * Once all has moved, the only source is where an instance of format 0xF9 with this one's
   * settings writes. Until then the former places come first: layouts have hash tags in common, and
   * an entry must be judged by its own place's state.
   */
  private Mono<Descriptor> described() {
    Partitions began = here();
    return envelope
        .opener
        .describeAfresh()
        .filter(_ -> began.equals(here()))
        .doOnNext(descriptor -> {
          envelope.sweepAlso(descriptor.tiers());
          Set<Descriptor.Arrangement> places = new LinkedHashSet<>(descriptor.formers());
          places.add(new Descriptor.Arrangement(false, descriptor.current().partitions()));
          if (!descriptor.moved()) {

            places.add(new Descriptor.Arrangement(false, 0));
          }
          if (!began.equals(hasSources) || !descriptor.moved() || sources.size() > 1) {
            hasSources = began;
            sources = places.stream().map(place -> new FormerPlace(envelope, place)).toList();
          }
        })
        .delayUntil(descriptor ->
            began.equals(hasGroups) || descriptor.moved() ? Mono.empty() : adoptGroups(descriptor))
        .doOnNext(_ -> hasGroups = began);
  }

  /** Completes once no group that has a right to events is known only to a former place. */
  Mono<?> groupsAdopted() {
    return Mono.defer(() -> here().equals(hasGroups) ? Mono.empty() : sharedDescription);
  }

  /** Format 0xF9 has no descriptor and no groups: its consumers become the default group. */
  private Mono<Void> adoptGroups(Descriptor descriptor) {
    return Flux.fromIterable(sources)
        .flatMap(place ->
            descriptor.formers().isEmpty()
                ? place.hadEvents().filter(found -> found).map(_ -> ExpiryGroup.DEFAULT)
                : place.groups())
        .collect(Collectors.toSet())
        .flatMap(new Groups(envelope)::adopt);
  }

  /** Returns whether operations must go through {@link #afterMoving}. */
  boolean isUnderWay() {
    return !isComplete() || !waiting.isEmpty();
  }

  /** Sends an operation once its key has been moved, and after the key's earlier operations. */
  void afterMoving(Key key, Runnable send, Consumer<RuntimeException> onFailure) {
    List<Operation> operations = waiting.get(key);
    if (operations == null && isComplete()) {
      send.run();
      return;
    }
    start();
    if (operations == null) {
      operations = new ArrayList<>();
      waiting.put(key, operations);
      unstarted.add(key);
      loop.flushLater(this::startMoves);
    }
    operations.add(new Operation(send, onFailure));
  }

  private void startMoves() {
    while (!unstarted.isEmpty()
        && (isComplete() || waiting.size() - unstarted.size() < KEYS_AT_A_TIME)) {
      Key key = unstarted.remove();
      move(key)
          .subscribe(
              null,
              failure -> failed(key, (RuntimeException) failure),
              () -> ended(key, operation -> operation.send.run()));
    }
  }

  /** Moves keys ahead of the operations that wait for them. */
  Mono<Void> move(List<Key> keys) {
    return Flux.fromIterable(keys).distinct().flatMap(this::move, KEYS_AT_A_TIME).then();
  }

  private Mono<Void> move(Key key) {
    return envelope.inOnePlace(
        Mono.defer(
                () -> isComplete() || here().equals(hasSources) ? Mono.empty() : sharedDescription)
            .thenMany(Flux.defer(() -> Flux.fromIterable(sources)))
            .filter(_ -> !isComplete())
            .concatMap(source -> source.move(key))
            .then());
  }

  /** Those behind it have waited too, and would each wait as long again. */
  private void failed(Key key, RuntimeException failure) {
    Consumer<Operation> fail = operation -> operation.onFailure.accept(failure);
    List<Key> behind =
        failure instanceof RedisUnavailableException ? List.copyOf(unstarted) : List.of();
    if (!behind.isEmpty()) {
      unstarted.clear();
    }
    ended(key, fail);
    behind.forEach(other -> ended(other, fail));
  }

  private void ended(Key key, Consumer<Operation> outcome) {
    requireNonNull(waiting.remove(key))
        .forEach(operation -> Loop.run(() -> outcome.accept(operation)));
    if (!unstarted.isEmpty()) {
      loop.flushLater(this::startMoves);
    }
  }
}
