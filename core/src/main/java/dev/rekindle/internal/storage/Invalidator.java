package dev.rekindle.internal.storage;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/**
 * Invalidates a tag or a whole cache in each partition's state, at a cost that does not depend on
 * the number of entries. Thread-safe.
 */
public final class Invalidator {
  private static final int NEEDS_TAGS = -1;
  private static final int LOG_IS_FULL = 0;
  private static final int LOGGED = 2;

  /** What an invalidation may cover. */
  public enum Reach {
    ALL,
    /**
     * Nothing, if the cache has become an expiring one. It is for repairs, which nobody asked for.
     */
    COPIES
  }

  private final ScriptEnvelope envelope;
  private final Reclaimer reclaimer;
  private final TagIndex index;

  /** Whether a server may evict a state. For the loop only. */
  private boolean statesMayBeLost;

  public Invalidator(ScriptEnvelope envelope, Reclaimer reclaimer) {
    this.envelope = envelope;
    this.reclaimer = reclaimer;
    this.index = new TagIndex(envelope);
  }

  public Mono<Void> everything(Reach reach) {
    return inEachPartition(reach, this::clear);
  }

  private Mono<Void> clear(int partition) {
    return call(partition, () -> envelope.stateScript(Scripts.CLEAR, partition, new byte[0]))
        .flatMap(reply ->
            reply.number(1) == LOG_IS_FULL
                ? reclaimer.pass().then(clear(partition))
                : Mono.fromRunnable(this::stateChanged));
  }

  /** Invalidates a tag. Where a partition has few keys with it, {@code delete} is given them. */
  public Mono<Void> tag(byte[] tag, Reach reach, Function<List<Key>, Mono<Void>> delete) {
    return index
        .isSafeFromEviction()
        .flatMap(safe ->
            inEachPartition(reach, partition -> tag(partition, tag, safe, 'T').flatMap(delete)));
  }

  private Mono<List<Key>> tag(int partition, byte[] tag, boolean safe, char action) {
    return call(
            partition,
            () ->
                envelope
                    .script(Scripts.INVALIDATE_TAG, partition, new byte[] {(byte) action})
                    .add(tag)
                    .add(Changes.ofTag(tag))
                    .add(safe ? 1 : 0))
        .flatMap(reply -> {
          long outcome = reply.number(1);
          if (outcome == NEEDS_TAGS || outcome == LOG_IS_FULL) {
            return reclaimer.pass().then(tag(partition, tag, safe, 'O'));
          }
          if (outcome == LOGGED) {
            stateChanged();
          }
          return Mono.just(TagIndex.keysOf(reply, 2, tag));
        });
  }

  /** This instance's near caches must not wait for the push. */
  private void stateChanged() {
    envelope.keyspace.reset();
    reclaimer.inBackground();
  }

  /**
   * A state that is made again would count the copies of format 0xF9, unless the descriptor says
   * otherwise. It may have been made just before that said so, hence the second round.
   */
  private Mono<Void> inEachPartition(Reach reach, Function<Integer, Mono<Void>> step) {
    Mono<Void> round = round(reach, step);
    Mono<Void> voidingFormerCopies =
        Mono.defer(() ->
            statesMayBeLost && !envelope.keyspace.formerCopiesVoid
                ? envelope.opener.voidFormerCopies().then(round)
                : Mono.empty());
    return envelope.inOnePlace(round.then(voidingFormerCopies));
  }

  private Mono<Void> round(Reach reach, Function<Integer, Mono<Void>> step) {
    return envelope
        .wholeCache()
        .thenMany(envelope.partitions())
        .filter(_ -> reach == Reach.ALL || !envelope.holdsData())
        .flatMapDelayError(step, 64, 1)
        .onErrorMap(Exceptions::isMultiple, all -> Exceptions.unwrapMultiple(all).getFirst())
        .then();
  }

  private Mono<Reply> call(int partition, Supplier<Command> command) {
    return envelope
        .call(partition, false, session -> envelope.asWrite(command.get(), partition, session))
        .doOnNext(answer -> {
          answer.session().sawMicros(answer.reply().number(0));
          statesMayBeLost |= answer.session().mayEvictAnyKey();
        })
        .map(Router.Answer::reply);
  }
}
