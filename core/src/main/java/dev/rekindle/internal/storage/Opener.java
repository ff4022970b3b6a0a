package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.RedisSetupException;
import dev.rekindle.RekindleException;
import dev.rekindle.internal.support.Throttle;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Session;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Checks an instance's settings against the cache's descriptor, and gives partitions their state. A
 * script runs only in a partition that has an open state, so nothing is written under settings that
 * the descriptor has not admitted. Its publishers emit on the loop.
 */
final class Opener {
  private static final Logger LOG = LoggerFactory.getLogger(Opener.class);

  /** How often a running instance looks at the descriptor. */
  static final long POLL_MILLIS = 5_000;

  private final ScriptEnvelope envelope;
  private final SingleKeys redis;
  private final byte[] descriptorKey;
  private final Throttle warnings = new Throttle();
  private final Mono<Descriptor> sharedJoin = whileRunning(Mono.defer(this::join));
  private final Map<Integer, Mono<?>> openings = new HashMap<>();
  private final Disposable.Swap describing = Disposables.swap();

  Opener(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.redis = new SingleKeys(envelope.router);
    this.descriptorKey = (envelope.keyspace.name + "#layout").getBytes(UTF_8);
  }

  /** Returns the work, shared by those who subscribe while it runs. */
  static <T> Mono<T> whileRunning(Mono<T> work) {
    return work.cacheInvalidateIf(_ -> true);
  }

  /** Enters this instance in the descriptor, and closes the places that the cache has left. */
  Mono<Descriptor> describe() {
    return sharedJoin;
  }

  /** As {@link #describe}, but with a look that begins when it is subscribed to. */
  Mono<Descriptor> describeAfresh() {
    return Mono.defer(this::join);
  }

  /** Asks for a push at the descriptor's next change, and emits whether Redis will send one. */
  Mono<Boolean> watchDescriptor() {
    return envelope
        .router
        .call(descriptorKey, true, _ -> Command.of("EXISTS").add(descriptorKey))
        .map(answer -> answer.session().isTracking());
  }

  private Mono<Descriptor> join() {
    return change(stored -> stored.joinedBy(own()))
        .delayUntil(joined -> Flux.fromIterable(joined.formers()).concatMap(this::close))
        .delayUntil(joined ->
            // Copies are loaded again. Any that lie here have missed what happened elsewhere.
            envelope.contents.isReplaceable() && !joined.moved()
                ? close(joined.current()).then(noteMoved())
                : Mono.empty());
  }

  /**
   * Keeps an ordinary cache's descriptor from being evicted as unused, and makes it again if it is.
   * For the loop only.
   */
  void keepDescribing() {
    if (describing.get() == null) {
      describing.replace(
          Mono.delay(Duration.ofMillis(POLL_MILLIS), envelope.router.loop().scheduler())
              .then(describe().then().onErrorResume(_ -> giveWay()).onErrorComplete())
              .repeat()
              .subscribe());
    }
  }

  void stopDescribing() {
    describing.dispose();
  }

  /**
   * An instance that found no descriptor has not closed this one's partitions. Each has missed the
   * other's writes since, so the copies of both must go.
   */
  private Mono<Void> giveWay() {
    return redis
        .get(envelope.keyspace.place().stateKey(0))
        .filter(state -> PartitionState.of(state).isClosed())
        .hasElement()
        .flatMap(closed -> closed ? Mono.empty() : redis.get(descriptorKey))
        .mapNotNull(text -> Descriptor.parse(new String(text, UTF_8)))
        .filter(stored -> stored.objectionTo(own().current()) != null)
        .map(Descriptor::current)
        .flatMap(winner ->
            (winner.reliable() ? Mono.empty() : close(winner)).then(close(own().current())));
  }

  Mono<?> noteMoved() {
    return change(
        stored -> stored.current().equals(own().current()) ? stored.afterTheMove() : stored);
  }

  private Descriptor own() {
    return Descriptor.of(
        envelope.keyspace.place().arrangement,
        envelope.contents.hasEvents() ? envelope.tiers : List.of());
  }

  private Mono<Descriptor> change(UnaryOperator<Descriptor> change) {
    return envelope
        .router
        .call(
            descriptorKey,
            session -> {
              envelope.requireSuitable(session);
              return Command.of("GET").add(descriptorKey);
            })
        .flatMap(answer -> {
          byte[] seen = requireNonNullElse((byte[]) answer.reply().get(0), EncodedEntry.NOTHING);
          Descriptor changed = change.apply(seen.length == 0 ? own() : admitting(seen));
          byte[] text = changed.toString().getBytes(UTF_8);
          return Arrays.equals(seen, text)
              ? Mono.just(changed)
              : redis
                  .replace(descriptorKey, seen, text)
                  .flatMap(replaced -> replaced ? Mono.just(changed) : change(change));
        });
  }

  private Descriptor admitting(byte[] text) {
    Descriptor stored = Descriptor.parse(new String(text, UTF_8));
    String objection =
        stored == null
            ? new String(descriptorKey, UTF_8) + " is not of format 0xFA, which this release uses"
            : stored.objectionTo(own().current());
    if (objection == null) {
      return requireNonNull(stored);
    }
    throw refusal(objection);
  }

  private RekindleException refusal(String objection) {
    String message = "Cache \"" + envelope.cacheName + "\" cannot be used: " + objection;
    if (!envelope.contents.isReplaceable()) {
      return new RedisSetupException(message, null);
    }
    // Its reads fall back to the loader, so that an instance which a deploy has overtaken stays up.
    warnings.occurred(_ -> LOG.warn("{}", message));
    return new RekindleException(message, null);
  }

  private Mono<Void> close(Descriptor.Arrangement former) {
    Place place = new Place(envelope.keyspace.name, former);
    return Flux.range(0, place.partitions())
        .map(place::stateKey)
        .flatMap(key ->
            redis.call(
                key,
                Command.of("SETRANGE").add(key).add(PartitionState.CLOSED_AT).add(new byte[] {1})))
        .then();
  }

  /** Makes sure that a partition has an open state, or fails with the reason. For the loop only. */
  Mono<?> open(int partition) {
    return openings.computeIfAbsent(partition, _ -> whileRunning(opening(partition)));
  }

  private Mono<Boolean> opening(int partition) {
    byte[] key = envelope.keyspace.place().stateKey(partition);
    return envelope
        .router
        .call(partition, false, _ -> Command.of("GET").add(key))
        .flatMap(answer -> {
          byte[] seen = (byte[]) answer.reply().get(0);
          if (seen != null && !PartitionState.of(seen).isClosed()) {
            return Mono.just(true);
          }
          if (seen != null && !PartitionState.isOne(seen)) {
            throw refusal(new String(key, UTF_8) + " holds data that the cache did not write");
          }
          // Only a look at the descriptor that began after the partition was closed may reopen it.
          return (seen == null ? describe() : join())
              .then(requireNoFormerDeadlines(partition))
              .then(initialState(partition, answer.session()))
              .flatMap(state ->
                  redis.replace(key, requireNonNullElse(seen, EncodedEntry.NOTHING), state));
        });
  }

  /**
   * An expiring cache of format 0xF9 has no descriptor, and its tiers have the names of an ordinary
   * cache's, which any instance could sweep once the partition is open. Only its tiers lack a
   * native TTL.
   */
  private Mono<Void> requireNoFormerDeadlines(int partition) {
    return Flux.fromIterable(envelope.contents.hasEvents() ? List.of() : envelope.formerTierNames())
        .map(tier -> envelope.keyspace.place().ownKey(partition, tier))
        .flatMap(set -> redis.call("PTTL", set))
        .filter(ttl -> ttl.number(0) == -1)
        .next()
        .flatMap(_ -> Mono.error(refusal(Descriptor.NOT_RELIABLE)));
  }

  /** A tag index without a state may hold the tags of entries of format 0xF9. */
  private Mono<byte[]> initialState(int partition, Session session) {
    boolean copies = envelope.contents.isReplaceable();
    Mono<Boolean> hasIndex =
        copies && envelope.tagged
            ? redis
                .call("EXISTS", envelope.keyspace.place().ownKey(partition, ScriptEnvelope.TAGGED))
                .map(reply -> reply.number(0) == 1)
            : Mono.just(false);
    return hasIndex.map(retagging ->
        PartitionState.initial(
            ThreadLocalRandom.current().nextLong(1L << 40, 1L << 47),
            copies && !envelope.tagged,
            retagging,
            // A state that was evicted took the time of the last clear with it.
            session.mayEvict() ? 1_000 * (session.now() + 1) : 0));
  }
}
