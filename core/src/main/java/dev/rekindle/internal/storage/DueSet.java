package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One partition's sorted set of things that come due. Its publishers emit on the loop. */
public final class DueSet {
  private static final int SMALL_VALUE = 16 << 10;
  private static final int KEYS_PER_SAMPLE = 32;

  private enum Kind {
    /** Entries, by deadline. */
    TIER,
    /** Single events, by when they are visible. */
    PENDING,
    /** Claims, by when they lapse. */
    CLAIMS
  }

  /**
   * What a look at the set found.
   *
   * @param earliest the earliest due time, or {@code Long.MAX_VALUE} if the set is empty
   * @param watched whether Redis will push the set's next change
   */
  public record Peek(long earliest, boolean watched, Session session) {}

  /**
   * What a claim took.
   *
   * @param examined how many of the candidates it looked at
   */
  public record Claimed(List<Event> events, int examined, long now) {}

  private final ScriptEnvelope envelope;
  private final int partition;
  private final Kind kind;
  private final int tier;
  private final String redisKey;

  /** The largest value claimed so far. While all are small, a claim only samples their sizes. */
  private int largest;

  private DueSet(ScriptEnvelope envelope, int partition, Kind kind, int tier, String name) {
    this.envelope = envelope;
    this.partition = partition;
    this.kind = kind;
    this.tier = tier;
    this.redisKey = envelope.keyspace.place().ownKey(partition, name);
  }

  /** Returns all of a cache's sets. For the loop only, once the layout is known. */
  public static List<DueSet> of(ScriptEnvelope envelope) {
    List<DueSet> sets = new ArrayList<>();
    for (int partition = 0; partition < envelope.keyspace.place().partitions(); partition++) {
      for (int tier = 0; tier < envelope.sweptTiers.size(); tier++) {
        sets.add(
            new DueSet(
                envelope,
                partition,
                Kind.TIER,
                tier,
                ScriptEnvelope.tierName(envelope.sweptTiers.get(tier))));
      }
      if (envelope.contents.hasEvents()) {
        sets.add(new DueSet(envelope, partition, Kind.PENDING, 0, ScriptEnvelope.PENDING));
        sets.add(new DueSet(envelope, partition, Kind.CLAIMS, 0, ScriptEnvelope.CLAIMS));
      }
    }
    return sets;
  }

  /** Returns whether claiming a member that is still there makes an event of it. */
  public boolean yieldsEvents() {
    return envelope.contents.hasEvents() && kind != Kind.CLAIMS;
  }

  public String redisKey() {
    return redisKey;
  }

  /** Returns the least time that anything added from now on has until it is due. */
  public long floor() {
    return kind == Kind.TIER ? envelope.floorOf(envelope.sweptTiers.get(tier)) : 0;
  }

  /**
   * Returns how long an unwatched set may go without a look. Servers that cannot push tend to bill
   * by request, so a cache gets about 50 looks a second for entries, and 12 for events that return.
   */
  public long pollMillis() {
    long entries = Math.max(100, 20L * envelope.keyspace.place().partitions());
    return Math.max(floor(), kind == Kind.TIER ? entries : 8 * entries);
  }

  /** Returns whether an event of this key waits here for its next attempt. For the loop only. */
  public boolean holdsRetriesOf(Key key) {
    return kind == Kind.PENDING
        && key.partition(envelope.keyspace.place().partitions()) == partition;
  }

  /** Finds the earliest due time. A set without a floor is watched from then on, if Redis can. */
  public Mono<Peek> peek() {
    return envelope
        .router
        .call(
            partition,
            floor() == 0,
            session -> Command.of("ZRANGE", redisKey, "0", "0", "WITHSCORES"))
        .map(answer ->
            new Peek(
                answer.reply().size() < 2 ? Long.MAX_VALUE : answer.reply().number(1),
                floor() == 0 && answer.session().isTracking(),
                answer.session()));
  }

  /** Lists the members that may be due, earliest first. */
  public Mono<List<byte[]>> candidates(int limit) {
    return call(session ->
            Command.of("ZRANGE", redisKey, "-inf")
                .add(session.now())
                .add("BYSCORE")
                .add("LIMIT")
                .add(0)
                .add(limit))
        .map(reply -> IntStream.range(0, reply.size()).mapToObj(reply::bytes).toList());
  }

  /**
   * Takes those candidates that are still due, and holds their events for the visibility timeout. A
   * lapsed claim's events become pending instead. For the loop only.
   */
  public Mono<Claimed> claim(List<byte[]> candidates, long visibilityMillis) {
    return switch (kind) {
      case TIER -> claimEntries(candidates.stream().map(Key::new).toList(), visibilityMillis);
      case PENDING -> claimEvents(candidates, visibilityMillis);
      case CLAIMS ->
          Flux.fromIterable(candidates)
              .flatMap(token -> Claim.lapse(envelope, partition, new String(token, US_ASCII)), 4)
              .then(Mono.just(new Claimed(List.of(), candidates.size(), 0)));
    };
  }

  private Mono<Claimed> claimEntries(List<Key> keys, long visibilityMillis) {
    String token = Long.toHexString(envelope.nextStamp());
    return call(_ ->
            envelope
                .script(
                    Scripts.CLAIM,
                    partition,
                    keys,
                    Claim.listName(token),
                    new byte[keys.size()],
                    48 * keys.size())
                .add(tier + 1)
                .add(visibilityMillis)
                .add(token)
                .add(largest > 0 && largest < SMALL_VALUE ? KEYS_PER_SAMPLE : 1)
                .reading(Entry::read))
        .doOnError(perhapsTooLarge -> largest = 0)
        .map(reply -> {
          int examined = reply.size() - 1;
          int[] taken =
              IntStream.range(0, examined).filter(i -> reply.get(i) instanceof Entry).toArray();
          Claim claim = new Claim(envelope, partition, token, taken.length);
          List<Event> events = new ArrayList<>(taken.length);
          for (int i : taken) {
            Entry entry = (Entry) requireNonNull(reply.get(i));
            largest = Math.max(largest, entry.payload.length);
            events.add(new Event(keys.get(i), entry, claim, events.size()));
          }
          return new Claimed(events, examined, reply.number(examined));
        });
  }

  private Mono<Claimed> claimEvents(List<byte[]> ids, long visibilityMillis) {
    return call(
            _ -> {
              Command command =
                  envelope
                      .script(Scripts.REDELIVER, partition, new byte[ids.size()])
                      .add(visibilityMillis);
              ids.forEach(command::add);
              return command;
            })
        .map(reply -> new Claimed(Event.readAll(reply), (int) reply.number(1), reply.number(0)));
  }

  /** Waiting for a slot that is moving would tie up demand that other partitions could meet. */
  private Mono<Reply> call(Function<Session, Command> command) {
    return envelope.router.attempt(partition, command).map(Router.Answer::reply);
  }
}
