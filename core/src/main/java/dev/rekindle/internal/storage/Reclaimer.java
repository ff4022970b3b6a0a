package dev.rekindle.internal.storage;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Deletes what a {@code clear} or a logged tag has invalidated, and then takes the invalidation out
 * of the state. The work to do is all in the state, so any instance can do it, or finish it. For
 * the loop only, but for its publishers.
 */
public final class Reclaimer {
  private static final long RETRY_MILLIS = 1_000;

  /** Invalidations come in bursts. They then share one pass, and do not queue behind its work. */
  private static final long GATHER_MILLIS = 100;

  /** Keeps Redis free for others between the batches. */
  private static final int KEYS_AT_A_TIME = 128;

  /** What a pass found in a partition at its start. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Start(int partition, PartitionState state, byte[] uncheckedIndex) {}

  private final ScriptEnvelope envelope;
  private final Loop loop;
  private final Scanner scanner;
  private final TagIndex index;
  private final ScriptBatcher tidy;
  private final Function<Key, Mono<?>> retag;
  private final Disposable.Swap pause = Disposables.swap();
  private List<MonoSink<Void>> waiting = new ArrayList<>();
  private boolean wanted;
  private boolean running;
  private boolean pausing;
  private volatile boolean closed;

  /**
   * Creates a cache's reclaimer.
   *
   * @param retag gives tags to an expiring cache's entry that was written without them
   */
  public Reclaimer(ScriptEnvelope envelope, Function<Key, Mono<?>> retag) {
    this.envelope = envelope;
    this.loop = envelope.router.loop();
    this.scanner = new Scanner(envelope);
    this.index = new TagIndex(envelope);
    this.tidy = new ScriptBatcher(envelope, Scripts.TIDY, ScriptBatcher.Shape.KEYS, false);
    this.retag = retag;
    envelope.onNeglect = this::unlessRunning;
  }

  /** Completes when a pass that began after the subscription has ended. */
  public Mono<Void> pass() {
    return Mono.create(sink ->
        loop.execute(() -> {
          waiting.add(sink);
          startIfDue();
        }));
  }

  /** Has a pass follow, which nobody waits for. */
  public void inBackground() {
    wanted = true;
    if (!running && !pausing) {
      pause(GATHER_MILLIS);
    }
  }

  private void unlessRunning() {
    if (!running) {
      inBackground();
    }
  }

  /** Ends the work in the background. Another instance takes it up when it reads. */
  public void close() {
    closed = true;
    pause.dispose();
  }

  private void startIfDue() {
    if (running || (waiting.isEmpty() && (!wanted || pausing || closed))) {
      return;
    }
    List<MonoSink<Void>> served = waiting;
    waiting = new ArrayList<>();
    wanted = false;
    running = true;
    long began = loop.millis();
    run(!served.isEmpty())
        .subscribe(
            finished -> {
              ended(!finished, loop.millis() - began);
              served.forEach(MonoSink::success);
            },
            failure -> {
              ended(failure instanceof RedisUnavailableException, RETRY_MILLIS);
              served.forEach(sink -> sink.error(failure));
            });
  }

  /** The pause keeps a cache that is cleared all the time from being scanned all the time. */
  private void ended(boolean again, long pauseMillis) {
    running = false;
    wanted |= again;
    pause(Math.max(GATHER_MILLIS, pauseMillis));
    startIfDue();
  }

  private void pause(long pauseMillis) {
    pausing = true;
    pause.update(
        loop.after(
            pauseMillis,
            () -> {
              pausing = false;
              startIfDue();
            }));
  }

  /** Emits false if an index was lost on the way, so that a scan must follow. */
  private Mono<Boolean> run(boolean awaited) {
    return index
        .isSafeFromEviction()
        .flatMap(safe ->
            envelope
                .partitions()
                .flatMap(partition -> begin(partition, safe))
                .collectList()
                .flatMap(starts -> {
                  boolean scan = starts.stream().anyMatch(this::needsScan);
                  return (scan ? everyKey() : keysWithLoggedTags(starts))
                      .doOnNext(_ -> Checks.state(awaited || !closed, "the cache is released"))
                      .concatMap(this::tidy, 0)
                      .thenMany(Flux.fromIterable(starts))
                      .flatMap(start -> end(start, scan, safe))
                      .reduce(true, Boolean::logicalAnd);
                }));
  }

  private boolean needsScan(Start start) {
    return start.state.needsScan(envelope.tagged)
        || start.uncheckedIndex.length > 0
        || (!envelope.tagged && !start.state.log.isEmpty());
  }

  private Flux<List<Key>> everyKey() {
    return scanner.entries().concatWith(scanner.tagged());
  }

  private Flux<List<Key>> keysWithLoggedTags(List<Start> starts) {
    return Flux.fromIterable(starts)
        .concatMap(
            start ->
                Flux.fromIterable(start.state.log)
                    .mapNotNull(PartitionState.Invalidation::tag)
                    .concatMap(tag -> index.keysWith(start.partition, tag), 0),
            0);
  }

  private Mono<Void> tidy(List<Key> page) {
    return Flux.fromIterable(page)
        .flatMap(
            key ->
                Completion.toMono(
                        loop,
                        done ->
                            tidy.submit(
                                new ScriptBatcher.Item(key, 'T', EncodedEntry.NOTHING, done)))
                    .filter(outcome -> (outcome.code() & Reindexer.NEEDS_TAGS) != 0)
                    .flatMap(_ -> retag.apply(key)),
            KEYS_AT_A_TIME)
        .then();
  }

  private Mono<Start> begin(int partition, boolean safe) {
    return step(partition, 'B', 0, EncodedEntry.NOTHING, safe)
        .map(reply -> new Start(partition, PartitionState.of(reply.bytes(0)), reply.bytes(1)));
  }

  private Mono<Boolean> end(Start start, boolean scanned, boolean safe) {
    long began = start.state.version;
    return step(start.partition, scanned ? 'S' : 'L', began, start.uncheckedIndex, safe)
        .map(reply -> PartitionState.of(reply.bytes(0)).log)
        .map(log -> log.isEmpty() || log.getFirst().version() > began);
  }

  private Mono<Reply> step(int partition, char action, long began, byte[] indexName, boolean safe) {
    byte[] actions = {(byte) action};
    return envelope
        .call(
            partition,
            false,
            _ ->
                (envelope.tagged
                        ? envelope.script(Scripts.RECLAIM, partition, actions)
                        : envelope.stateScript(Scripts.RECLAIM, partition, actions))
                    .add(began)
                    .add(indexName)
                    .add(safe ? 1 : 0))
        .map(Router.Answer::reply);
  }
}
