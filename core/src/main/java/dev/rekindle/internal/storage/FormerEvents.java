package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.ExpiryGroup;
import dev.rekindle.internal.transport.Command;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Moves the events of a {@link FormerPlace}, in the same way. Those of format 0xF9 belong to the
 * default group, and each has one record for its attempts, its reason and its entry.
 */
final class FormerEvents {
  private static final byte[] OPEN_EVENTS = "open".getBytes(UTF_8);
  private static final int REASON_AT = 4;
  private static final int SINGLES_AT_A_TIME = 128;

  /** Runs an action for each member of a sorted set, at most so many at a time. */
  interface Walker {
    Mono<Void> eachOf(String set, int most, Function<Scanner.Member, Mono<?>> action);
  }

  private final ScriptEnvelope envelope;
  private final Place place;
  private final SingleKeys redis;
  private final Walker walker;
  private final Mono<Boolean> listingOfDefault;

  FormerEvents(ScriptEnvelope envelope, Place place, Walker walker) {
    this.envelope = envelope;
    this.place = place;
    this.redis = new SingleKeys(envelope.router);
    this.walker = walker;
    this.listingOfDefault =
        Opener.whileRunning(
            new Groups(envelope).adopt(List.of(ExpiryGroup.DEFAULT)).thenReturn(true));
  }

  /** Emits the groups that the place lists, some of them repeatedly. */
  Flux<String> groups() {
    return Flux.range(0, place.arrangement.reliable() ? place.partitions() : 0)
        .flatMap(this::groupsOf);
  }

  private Flux<String> groupsOf(int partition) {
    return place.arrangement.reliable()
        ? redis
            .get(place.ownKey(partition, Groups.KEY).getBytes(UTF_8))
            .flatMapIterable(Groups::parse)
        : Flux.just(ExpiryGroup.DEFAULT);
  }

  Mono<?> move(int partition) {
    boolean hadGroups = place.arrangement.reliable(); // Format 0xF9 has neither of these keys.
    return (hadGroups ? moveOverdue(partition) : Mono.empty())
        .thenMany(groupsOf(partition))
        .map(group -> new Events(envelope, group))
        .concatMap(group -> moveGroup(partition, group))
        .then(hadGroups ? redis.call("UNLINK", place.ownKey(partition, Groups.KEY)) : Mono.empty());
  }

  /** An overtaken instance can still move an event to a set that has been walked already. */
  private Mono<Void> moveGroup(int partition, Events group) {
    return walker
        .eachOf(
            key(partition, GroupKey.CLAIMS, group), 1, claim -> moveClaim(partition, group, claim))
        .thenMany(Flux.just(GroupKey.PENDING, GroupKey.SUSPECTS, GroupKey.DEAD))
        .concatMap(set -> moveSingles(partition, group, set))
        .thenMany(Flux.just(GroupKey.CLAIMS, GroupKey.PENDING, GroupKey.SUSPECTS, GroupKey.DEAD))
        .filter(_ -> place.arrangement.reliable())
        .flatMap(set -> redis.call("EXISTS", key(partition, set, group)))
        .reduce(false, (found, reply) -> found || reply.number(0) > 0)
        .flatMap(found -> found ? moveGroup(partition, group) : Mono.empty());
  }

  /** Keeps an overdue entry as an event that no group has been given. */
  Mono<?> adoptOverdue(Key key, byte[] entry) {
    envelope.sawValue(entry.length);
    int partition = key.partition(envelope.keyspace.place().partitions());
    return envelope.call(
        partition,
        false,
        _ ->
            envelope
                .script(Scripts.ADOPT_OVERDUE, partition, EncodedEntry.NOTHING)
                .add(key.id)
                .add(entry));
  }

  private Mono<Void> moveOverdue(int partition) {
    String set = place.ownKey(partition, ScriptEnvelope.OVERDUE);
    String entries = place.ownKey(partition, ScriptEnvelope.DISPLACED);
    return walker.eachOf(
        set,
        SINGLES_AT_A_TIME,
        event ->
            field(entries, event.name())
                .flatMap(entry -> adoptOverdue(Event.keyOf(event.name()), entry))
                .then(redis.call("HDEL", entries, event.name()))
                .then(redis.call("ZREM", set, event.name())));
  }

  /** A held event stays hidden until its claim would have lapsed. */
  private Mono<?> moveClaim(int partition, Events group, Scanner.Member claim) {
    byte[] token = claim.name();
    String list = place.ownKey(partition, Claim.listName(token));
    String apart = place.ownKey(partition, Claim.entryName(token));
    String acks = key(partition, GroupKey.ACKS, group);
    byte[] note = Event.note(1, true, EncodedEntry.NOTHING);
    return field(acks, token)
        .zipWith(redis.call(list.getBytes(UTF_8), Command.of("LRANGE", list, "0", "-1")))
        .flatMapMany(both -> {
          byte[] mask = both.getT1();
          return Flux.range(0, both.getT2().size() / 2)
              .filter(i -> mask[i] == '0')
              .flatMap(i -> {
                byte[] inList = both.getT2().bytes(i);
                Key key = new Key(both.getT2().bytes(mask.length + i));
                return (inList.length > 0 ? Mono.just(inList) : redis.get(apart.getBytes(UTF_8)))
                    .flatMap(entry -> {
                      byte[] id = Event.id(Entry.read(ByteBuffer.wrap(entry)).stamp(), key);
                      return listed().then(group.adopt(id, entry, note, false, claim.score()));
                    });
              });
        })
        .then(redis.call("HDEL", acks, token, OPEN_EVENTS))
        .then(redis.call("UNLINK", apart))
        .then(redis.call("UNLINK", list))
        .then(redis.call("ZREM", key(partition, GroupKey.CLAIMS, group), token));
  }

  private Mono<Void> moveSingles(int partition, Events group, GroupKey which) {
    String set = key(partition, which, group);
    String entries = key(partition, GroupKey.EVENTS, group);
    String notes = key(partition, GroupKey.NOTES, group);
    boolean dead = which == GroupKey.DEAD;
    return walker.eachOf(
        set,
        SINGLES_AT_A_TIME,
        event ->
            // The note is read first and deleted last, so that no mover finds an entry without it.
            field(notes, event.name())
                .defaultIfEmpty(EncodedEntry.NOTHING)
                .flatMap(note ->
                    field(entries, event.name())
                        .flatMap(stored ->
                            place.arrangement.reliable()
                                ? group.adopt(event.name(), stored, note, dead, event.score())
                                : adoptRecord(group, event, stored, dead)))
                .then(redis.call("HDEL", entries, event.name()))
                .then(redis.call("HDEL", notes, event.name()))
                .then(redis.call("ZREM", set, event.name())));
  }

  /** An event that no consumer has had belongs to every group. */
  private Mono<?> adoptRecord(Events group, Scanner.Member event, byte[] record, boolean dead) {
    int attempts = ByteBuffer.wrap(record).getInt();
    int entryAt = REASON_AT + 1 + Byte.toUnsignedInt(record[REASON_AT]);
    byte[] entry = Arrays.copyOfRange(record, entryAt, record.length);
    byte[] note = Event.note(attempts, false, Arrays.copyOfRange(record, REASON_AT, entryAt));
    return attempts == 0 && !dead
        ? adoptOverdue(Event.keyOf(event.name()), entry)
        : listed().then(group.adopt(event.name(), entry, note, dead, event.score()));
  }

  /**
   * Completes once the group of a former consumer exists. One of format 0xF9 may have run since the
   * takeover, and no list has it.
   */
  private Mono<?> listed() {
    return place.arrangement.reliable() ? Mono.empty() : listingOfDefault;
  }

  private Mono<byte[]> field(String hash, byte[] name) {
    return redis.call("HGET", hash, name).mapNotNull(reply -> (byte[]) reply.get(0));
  }

  private String key(int partition, GroupKey key, Events group) {
    return place.ownKey(partition, key.of(group.name));
  }
}
