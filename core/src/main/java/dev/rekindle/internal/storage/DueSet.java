package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/**
 * One partition's sorted set of things that come due: a tier's entries, or the pending events. Its
 * publishers emit on the loop.
 */
public final class DueSet {
  private static final int PENDING = 0;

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
  public record Claimed(List<Event> events, int examined, long now) {
    static Claimed read(Router.Answer answer) {
      Reply reply = answer.reply();
      List<Event> events = new ArrayList<>(reply.size() / 2);
      for (int i = 2; i < reply.size(); i += 2) {
        events.add(new Event(reply.bytes(i), reply.bytes(i + 1)));
      }
      return new Claimed(events, (int) reply.number(1), reply.number(0));
    }
  }

  private final Store store;
  private final int partition;
  private final int number;
  private final long floor;
  private final String redisKey;

  private DueSet(Store store, int partition, int number, long floor, String name) {
    this.store = store;
    this.partition = partition;
    this.number = number;
    this.floor = floor;
    this.redisKey = store.keyspace.ownKey(partition, name);
  }

  /** Returns all of a cache's sets. For the loop only, once the layout is known. */
  public static List<DueSet> of(Store store) {
    List<DueSet> sets = new ArrayList<>();
    for (int partition = 0; partition < store.keyspace.partitions(); partition++) {
      for (int i = 0; i < store.tiers.size(); i++) {
        TierBand tier = store.tiers.get(i);
        sets.add(new DueSet(store, partition, i + 1, tier.floor(), Store.tierName(tier)));
      }
      if (store.reliable) {
        sets.add(new DueSet(store, partition, PENDING, 0, Store.PENDING));
      }
    }
    return sets;
  }

  /** Returns whether a claim makes events of what it takes, rather than deleting it. */
  public boolean yieldsEvents() {
    return store.reliable;
  }

  public String redisKey() {
    return redisKey;
  }

  /** Returns the least time that anything added from now on has until it is due. */
  public long floor() {
    return floor;
  }

  /** Finds the earliest due time. A set without a floor is watched from then on, if Redis can. */
  public Mono<Peek> peek() {
    return store
        .router
        .call(
            partition,
            floor == 0,
            session -> Command.of("ZRANGE", redisKey, "0", "0", "WITHSCORES"))
        .map(
            answer ->
                new Peek(
                    answer.reply().size() < 2 ? Long.MAX_VALUE : answer.reply().number(1),
                    floor == 0 && answer.session().isTracking(),
                    answer.session()));
  }

  /** Lists the members that may be due, earliest first. */
  public Mono<List<byte[]>> candidates(int limit) {
    return store
        .router
        .call(
            partition,
            false,
            session ->
                Command.of("ZRANGE", redisKey, "-inf")
                    .add(session.now())
                    .add("BYSCORE")
                    .add("LIMIT")
                    .add(0)
                    .add(limit))
        .map(
            answer ->
                IntStream.range(0, answer.reply().size()).mapToObj(answer.reply()::bytes).toList());
  }

  /**
   * Takes those candidates that are still due, and holds their events for the visibility timeout.
   */
  public Mono<Claimed> claim(List<byte[]> candidates, long visibilityMillis) {
    byte[] actions = "C".repeat(candidates.size()).getBytes(US_ASCII);
    int capacity = 48 * candidates.size();
    return store
        .router
        .call(
            partition,
            false,
            session -> {
              if (number != PENDING) {
                List<Key> keys = candidates.stream().map(Key::new).toList();
                return store
                    .script(Scripts.CLAIM, partition, keys, actions, capacity, session)
                    .add(number)
                    .add(visibilityMillis);
              }
              Command command =
                  store
                      .script(Scripts.REDELIVER, partition, List.of(), actions, capacity, session)
                      .add(visibilityMillis);
              candidates.forEach(command::add);
              return command;
            })
        .map(Claimed::read);
  }
}
