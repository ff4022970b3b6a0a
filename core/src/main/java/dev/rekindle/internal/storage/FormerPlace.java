package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.ExpiryGroup;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.engine.Clock;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Moves an expiring cache's entries and events out of one place where they used to lie. Each is
 * copied first and deleted then, and copying it twice changes nothing. So a move may be killed at
 * any point, and run by several instances at once. Its commands name one slot, because a server
 * that became a Cluster has an index and its entries in different ones.
 */
final class FormerPlace {
  private static final int AT_A_TIME = 128;
  private static final int ATTEMPTS = 20;

  /** Long enough to hold the stamp in either format. */
  private static final int ENTRY_START = 24;

  private final ScriptEnvelope envelope;
  private final Place place;
  private final Place target;
  private final SingleKeys redis;
  private final Scanner scanner;
  private final EntryWriter writer;
  private final List<String> tierNames;
  private final FormerEvents events;

  FormerPlace(ScriptEnvelope envelope, Descriptor.Arrangement arrangement) {
    this.envelope = envelope;
    this.place = new Place(envelope.keyspace.name, arrangement);
    this.target = envelope.keyspace.place();
    this.redis = new SingleKeys(envelope.router);
    this.scanner = new Scanner(envelope);
    this.writer = new EntryWriter(envelope, new ReplyBudget(envelope.router.loop()));
    this.events = new FormerEvents(envelope, place, this::eachOf);
    this.tierNames = envelope.formerTierNames();
  }

  private Flux<Integer> partitions() {
    return Flux.range(0, place.partitions());
  }

  /** Returns whether a partition's keys are sure to share a slot on today's server. */
  private boolean keepsItsSlots() {
    return place.arrangement.partitions() == target.arrangement.partitions();
  }

  /** Emits whether any entry is filed here or any event held, by one tracked read a partition. */
  Mono<Boolean> hasDeadlines() {
    return partitions()
        .flatMap(partition ->
            deadlineKeys(partition)
                .reduce(Command.of("EXISTS"), Command::add)
                .flatMap(
                    exists -> envelope.router.call(place.stateKey(partition), true, _ -> exists)))
        .reduce(false, (found, answer) -> found || answer.reply().number(0) > 0);
  }

  /** Emits whether an expiring cache has lain here. An ordinary one's tiers have a native TTL. */
  Mono<Boolean> hadEvents() {
    return partitions()
        .flatMap(this::deadlineKeys)
        .flatMap(key -> redis.call("PTTL", key))
        .reduce(false, (found, ttl) -> found || ttl.number(0) == -1);
  }

  private Flux<String> deadlineKeys(int partition) {
    return Flux.just(GroupKey.PENDING, GroupKey.CLAIMS, GroupKey.DEAD)
        .map(key -> key.of(ExpiryGroup.DEFAULT))
        .concatWith(Flux.fromIterable(tierNames))
        .map(name -> place.ownKey(partition, name));
  }

  /** Emits the consumer groups that the place lists, some of them repeatedly. */
  Flux<String> groups() {
    return events.groups();
  }

  /** Moves what {@link #hasDeadlines} finds. */
  Mono<Void> moveDeadlines() {
    return partitions()
        .concatMap(partition ->
            Flux.fromIterable(tierNames).concatMap(name -> moveTier(place.ownKey(partition, name))))
        .then(moveEvents());
  }

  /** Moves all there is, which takes a scan. */
  Mono<Void> moveEverything() {
    return scanner
        .matching(place.ownPattern(ScriptEnvelope.TIER))
        .concatMapIterable(page -> page, 1)
        .map(set -> new String(set, UTF_8))
        .filterWhen(set ->
            partitions()
                .any(partition -> set.startsWith(place.ownKey(partition, ScriptEnvelope.TIER))))
        .concatMap(this::moveTier, 0)
        .then(moveEntries())
        .then(moveEvents());
  }

  /** Moves the entries, those that no tier lists included, which takes a scan. */
  Mono<Void> moveEntries() {
    return scanner.entries(place).concatMap(page -> each(page, AT_A_TIME, this::move), 0).then();
  }

  /** Acts on some items at a time: as many as the values that were seen so far leave room for. */
  private <T> Mono<Void> each(List<T> items, int most, Function<T, Mono<?>> action) {
    Iterator<T> left = items.iterator();
    return Flux.defer(() ->
            Flux.range(0, envelope.valuesAtATime(most))
                .flatMap(_ -> left.hasNext() ? action.apply(left.next()) : Mono.empty()))
        .repeat(left::hasNext)
        .then();
  }

  /** Ends with the tag index. An entry that comes later gets its tags from its value. */
  private Mono<Void> moveEvents() {
    return partitions()
        .flatMap(
            partition ->
                events
                    .move(partition)
                    .then(deleteIfOwn(partition, ScriptEnvelope.TAGS))
                    .then(deleteIfOwn(partition, ScriptEnvelope.TAGGED)),
            4)
        .then();
  }

  private Mono<Reply> deleteIfOwn(int partition, String name) {
    String key = place.ownKey(partition, name);
    return redis
        .isForeign(key, name)
        .filter(foreign -> !foreign)
        .flatMap(_ -> redis.call("UNLINK", key));
  }

  private Mono<Void> eachOf(String set, int most, Function<Scanner.Member, Mono<?>> action) {
    return scanner.members(set).concatMap(page -> each(page, most, action), 0).then();
  }

  private Mono<Void> moveTier(String set) {
    return eachOf(
        set,
        AT_A_TIME,
        member -> {
          Key key = new Key(member.name());
          if (!set.startsWith(ownKey(key, ScriptEnvelope.TIER))) {
            return Mono.empty(); // Layouts have hash tags in common, and this is another's member.
          }
          return move(key, true).then(unlist(set, key));
        });
  }

  /** No old instance can write where the set and the entry do not share a slot. */
  private Mono<Reply> unlist(String set, Key key) {
    if (!keepsItsSlots()) {
      return redis.call("ZREM", set, key.id);
    }
    byte[] entry = place.entryKey(key);
    return redis.call(
        entry, Command.script(Scripts.UNLIST, 2, 256).add(set).add(entry).add(key.id));
  }

  /** Moves a key's entry, if this place has one. */
  Mono<Void> move(Key key) {
    return move(key, false);
  }

  private Mono<Void> move(Key key, boolean listed) {
    byte[] redisKey = place.entryKey(key);
    return Mono.defer(
            () -> {
              long began = Clock.SYSTEM.nanos();
              return redis
                  .get(redisKey)
                  .flatMap(raw -> {
                    Entry entry = Entry.read(ByteBuffer.wrap(raw));
                    envelope.sawValue(raw.length);
                    return isOurs(key, entry, listed)
                        .filter(ours -> ours)
                        .flatMap(_ -> copy(key, entry, raw, began))
                        .flatMap(copied ->
                            copied
                                ? redis.deleteIfItStarts(redisKey, Arrays.copyOf(raw, ENTRY_START))
                                : Mono.just(false));
                  })
                  .defaultIfEmpty(true);
            })
        .repeat(ATTEMPTS)
        .filter(done -> done)
        .next()
        .switchIfEmpty(
            Mono.error(() ->
                new RedisUnavailableException("An entry keeps changing while it is moved", null)))
        .then();
  }

  /**
   * Format 0xF9 does not say whose an entry is. One with a colon in its key may belong to a cache
   * whose prefix is longer, unless a tier here lists it, or it never expires and so is in none.
   */
  private Mono<Boolean> isOurs(Key key, Entry entry, boolean listed) {
    int partition = key.partition(place.partitions());
    if (entry.isForeignTo(place.prefix(partition).length)) {
      return Mono.just(false);
    }
    if (listed || !entry.hasFormerFormat() || !key.text().contains(":")) {
      return Mono.just(true);
    }
    if (entry.lifetime() == Lifetimes.FOREVER) {
      return Mono.just(envelope.neverExpires);
    }
    return Flux.fromIterable(tierNames)
        .flatMap(name -> redis.call("ZSCORE", place.ownKey(partition, name), key.id))
        .reduce(false, (found, score) -> found || score.get(0) != null);
  }

  /** Emits false if the key may have been written here since the entry was read. */
  private Mono<Boolean> copy(Key key, Entry entry, byte[] raw, long began) {
    if (entry.kind() != Entry.Kind.VALUE) {
      return Mono.just(true);
    }
    int partition = key.partition(place.partitions());
    return redis
        .get(place.stateKey(partition))
        .map(PartitionState::of)
        .defaultIfEmpty(PartitionState.MISSING)
        .map(state -> entry.invalidatedAt(state, place.arrangement.reliable()))
        .filterWhen(at -> at == PartitionState.VALID ? Mono.just(true) : mayBeACopy(key, entry))
        .defaultIfEmpty(PartitionState.VALID)
        .flatMap(invalidatedAt -> {
          if (invalidatedAt == PartitionState.VALID) {
            return tagsOf(key, entry)
                .singleOptional()
                .flatMap(tags -> adopt(Write.adopt(key, entry, tags.orElse(null), began)));
          }
          return entry.deadline() > invalidatedAt
              ? Mono.just(true)
              : events.adoptOverdue(key, raw).thenReturn(true);
        });
  }

  /** An ordinary cache's invalidations do not reach what an expiring one stored in format 0xF9. */
  private Mono<Boolean> mayBeACopy(Key key, Entry entry) {
    if (!entry.hasFormerFormat() || entry.lifetime() == Lifetimes.FOREVER) {
      return Mono.just(true);
    }
    byte[] redisKey = place.entryKey(key);
    return redis.call(redisKey, Command.of("PTTL").add(redisKey)).map(ttl -> ttl.number(0) != -1);
  }

  private Mono<byte[]> tagsOf(Key key, Entry entry) {
    if (!entry.hasFormerFormat() || !envelope.tagged) {
      return Mono.justOrEmpty(entry.tags);
    }
    return redis
        .call("HGET", ownKey(key, ScriptEnvelope.TAGGED), key.id)
        .mapNotNull(reply -> (byte[]) reply.get(0))
        .map(TagIndex::tagsOfRecord);
  }

  private Mono<Boolean> adopt(Write write) {
    return Completion.toMono(
            envelope.router.loop(),
            done -> {
              if (target.equals(envelope.keyspace.place())) {
                writer.send(write, done);
              } else {
                done.failed(EntryWriter.movedAgain());
              }
            })
        .map(Completion.Outcome::applied);
  }

  private String ownKey(Key key, String what) {
    return place.ownKey(key.partition(place.partitions()), what);
  }
}
