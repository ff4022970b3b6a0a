package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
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
 * Checks an instance's settings against the cache's descriptor, follows it where it outranks them,
 * and gives partitions their state. A script runs only in a partition that has an open state, so
 * nothing is written under settings that the descriptor has not admitted. Its publishers emit on
 * the loop.
 */
final class Opener {
  private static final Logger LOG = LoggerFactory.getLogger(Opener.class);

  /** How often a running instance looks at the descriptor. */
  static final long POLL_MILLIS = 5_000;

  private final ScriptEnvelope envelope;
  private final Keyspace keyspace;
  private final SingleKeys redis;
  private final byte[] descriptorKey;
  private final Throttle warnings = new Throttle();
  private final Mono<Descriptor> sharedJoin = whileRunning(Mono.defer(this::join));
  private final Map<Integer, Mono<?>> openings = new HashMap<>();
  private final Disposable.Swap describing = Disposables.swap();

  /** Redis's clock at the last look at the descriptor. */
  private long redisTime;

  Opener(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.keyspace = envelope.keyspace;
    this.redis = new SingleKeys(envelope.router);
    this.descriptorKey = (keyspace.name + "#layout").getBytes(UTF_8);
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
    return envelope.inOnePlace(
        change(stored -> stored.joinedBy(own(), redisTime))
            .delayUntil(joined -> Flux.fromIterable(joined.formers()).concatMap(this::close))
            .delayUntil(joined ->
                // Copies are loaded again. Any that lie here have missed what happened elsewhere.
                !joined.current().reliable() && !joined.moved()
                    ? close(joined.current()).then(noteMoved(joined.current()))
                    : Mono.empty()));
  }

  /**
   * Keeps an ordinary cache's descriptor from being evicted as unused, and makes it again if it is.
   * For the loop only.
   */
  void keepDescribing() {
    if (describing.get() == null) {
      describing.replace(
          Mono.delay(Duration.ofMillis(POLL_MILLIS), envelope.router.loop().scheduler())
              .then(describe().then().onErrorComplete())
              .repeat()
              .subscribe());
    }
  }

  void stopDescribing() {
    describing.dispose();
  }

  Mono<?> noteMoved(Descriptor.Arrangement to) {
    return change(stored -> stored.current().equals(to) ? stored.afterTheMove() : stored);
  }

  Mono<?> noteRescan() {
    return change(stored -> stored.afterRescan(redisTime));
  }

  /** Notes that no new state may count the copies of format 0xF9. */
  Mono<?> voidFormerCopies() {
    return change(Descriptor::withoutFormerCopies);
  }

  /** Returns how long after the last look at the descriptor its rescan is due. */
  long untilRescan(Descriptor descriptor) {
    return descriptor.rescan().at() - redisTime;
  }

  private Descriptor.Arrangement arrangement() {
    return keyspace.place().arrangement;
  }

  private Descriptor own() {
    return Descriptor.of(
        arrangement(),
        envelope.holdsData() ? envelope.tiers() : List.of(),
        keyspace.formerCopiesVoid,
        redisTime);
  }

  /** Emits the changed descriptor. If that outranks this instance, it follows and emits nothing. */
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
          redisTime = answer.session().now();
          byte[] seen = requireNonNullElse((byte[]) answer.reply().get(0), EncodedEntry.NOTHING);
          Descriptor stored = seen.length == 0 ? own() : parse(seen);
          if (stored.outranks(arrangement())) {
            return follow(stored).then(Mono.empty());
          }
          Descriptor changed = change.apply(stored);
          byte[] text = changed.toString().getBytes(UTF_8);
          return (Arrays.equals(seen, text)
                  ? Mono.just(true)
                  : redis.replace(descriptorKey, seen, text))
              .flatMap(done -> done ? Mono.just(changed).doOnNext(this::learn) : change(change));
        });
  }

  private void learn(Descriptor descriptor) {
    keyspace.admitted |= descriptor.current().equals(arrangement());
    keyspace.formerCopiesVoid |= descriptor.voidsFormerCopies();
  }

  private Descriptor parse(byte[] text) {
    Descriptor stored = Descriptor.parse(new String(text, UTF_8));
    if (stored == null) {
      throw refusal(
          new String(descriptorKey, UTF_8) + " is not of format 0xFA, which this release uses");
    }
    return stored;
  }

  private Mono<Void> follow(Descriptor stored) {
    Descriptor.Arrangement winner = stored.current();
    String difference = winner.differenceFrom(arrangement());
    if (winner.reliable() != arrangement().reliable() && redisTime >= stored.ordinaryUntil()) {
      throw refusal(difference);
    }
    if (!keyspace.partitions().canBecome(winner.partitions())) {
      throw refusal(difference);
    }
    return giveWay(stored)
        .then(
            Mono.fromRunnable(() -> {
              if (stored.outranks(arrangement())) {
                LOG.warn(
                    "Cache \"{}\" goes by the setting in Redis: {}",
                    envelope.cacheName,
                    difference);
                keyspace.follow(winner);
              }
            }));
  }

  /**
   * An instance that found no descriptor has not closed this one's partitions. Each has missed the
   * other's writes since, so the copies of both must go.
   */
  private Mono<Void> giveWay(Descriptor stored) {
    Descriptor.Arrangement left = arrangement();
    if (!keyspace.admitted || left.reliable() || stored.formers().contains(left)) {
      return Mono.empty();
    }
    return redis
        .get(keyspace.place().stateKey(0))
        .filter(state -> PartitionState.of(state).isClosed())
        .hasElement()
        .filter(closed -> !closed)
        .flatMap(_ ->
            (stored.current().reliable() ? Mono.empty() : close(stored.current()))
                .then(close(left)));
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

  private RekindleException foreign(String key) {
    return refusal(key + " holds data that the cache did not write");
  }

  /** Scripts take an open partition's indexes for their own. */
  private Mono<Void> requireOwnKeys(int partition) {
    Place place = keyspace.place();
    Map<String, String> kinds = new HashMap<>();
    envelope.tiers().forEach(tier -> kinds.put(ScriptEnvelope.tierName(tier), "due"));
    (envelope.tagged
            ? List.of(ScriptEnvelope.CHANGES, ScriptEnvelope.TAGS, ScriptEnvelope.TAGGED)
            : List.of(ScriptEnvelope.CHANGES))
        .forEach(name -> kinds.put(name, name));
    return Flux.fromIterable(kinds.entrySet())
        .flatMap(own -> {
          String key = place.ownKey(partition, own.getKey());
          return redis.isForeign(key, own.getValue()).filter(found -> found).map(_ -> key);
        })
        .next()
        .flatMap(key -> Mono.error(foreign(key)));
  }

  private Mono<Void> close(Descriptor.Arrangement former) {
    Place place = new Place(keyspace.name, former);
    return Flux.range(0, place.partitions())
        .map(place::stateKey)
        .flatMap(key ->
            redis
                .get(key)
                .map(PartitionState::isOne)
                .defaultIfEmpty(true)
                .filter(own -> own)
                .map(_ -> key))
        .flatMap(key ->
            redis.call(
                key,
                Command.of("SETRANGE").add(key).add(PartitionState.CLOSED_AT).add(new byte[] {1})))
        .then();
  }

  /** Makes sure that a partition has an open state, or fails with the reason. For the loop only. */
  Mono<?> open(int partition) {
    return openings.computeIfAbsent(
        partition, _ -> whileRunning(Mono.defer(() -> opening(partition)).thenReturn(true)));
  }

  private Mono<Boolean> opening(int partition) {
    Place place = keyspace.place();
    byte[] key = place.stateKey(partition);
    return envelope
        .call(partition, false, _ -> Command.of("GET").add(key))
        .flatMap(answer -> {
          byte[] seen = (byte[]) answer.reply().get(0);
          if (seen != null && !PartitionState.of(seen).isClosed()) {
            return Mono.just(true);
          }
          if (seen != null && !PartitionState.isOne(seen)) {
            throw foreign(new String(key, UTF_8));
          }
          // Only a look at the descriptor that began after the partition was closed may reopen it.
          return (seen == null ? describe() : join())
              .filter(_ -> place.equals(keyspace.place()))
              .flatMap(_ ->
                  requireOwnKeys(partition)
                      .then(requireNoFormerDeadlines(partition))
                      .then(initialState(partition, answer.session())))
              .flatMap(state ->
                  redis.replace(key, requireNonNullElse(seen, EncodedEntry.NOTHING), state));
        })
        // Its caller goes to the new place.
        .onErrorComplete(_ -> !place.equals(keyspace.place()));
  }

  /**
   * An expiring cache of format 0xF9 has no descriptor, and its tiers have the names of an ordinary
   * cache's, which any instance could sweep once the partition is open. Only its tiers lack a
   * native TTL.
   */
  private Mono<Void> requireNoFormerDeadlines(int partition) {
    return Flux.fromIterable(envelope.holdsData() ? List.of() : envelope.formerTierNames())
        .map(tier -> keyspace.place().ownKey(partition, tier))
        .flatMap(set -> redis.call("PTTL", set))
        .filter(ttl -> ttl.number(0) == -1)
        .next()
        .flatMap(_ -> Mono.error(refusal(Descriptor.NOT_RELIABLE)));
  }

  /** A tag index without a state may hold the tags of entries of format 0xF9. */
  private Mono<byte[]> initialState(int partition, Session session) {
    boolean copies = !envelope.holdsData();
    Mono<Boolean> hasIndex =
        copies && envelope.tagged
            ? redis
                .call("EXISTS", keyspace.place().ownKey(partition, ScriptEnvelope.TAGGED))
                .map(reply -> reply.number(0) == 1)
            : Mono.just(false);
    return hasIndex.map(retagging ->
        PartitionState.initial(
            ThreadLocalRandom.current().nextLong(1L << 40, 1L << 47),
            !keyspace.formerCopiesVoid,
            copies && !envelope.tagged,
            retagging,
            // A state that was evicted took the time of the last clear with it.
            session.mayEvict() ? 1_000 * (session.now() + 1) : 0));
  }
}
