package dev.rekindle.internal.storage;

import dev.rekindle.ExpiryStats;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Script;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Settles, lists and counts one consumer group's events. Publishers are thread-safe; the rest is
 * for the loop.
 */
public final class Events {
  /** The code of an outcome that made the event a dead letter. */
  public static final int PARKED = 2;

  /** The reason of a dead letter that no consumer could read. */
  public static final String UNDECODABLE = "undecodable";

  private static final List<GroupKey> KEYS = List.of(GroupKey.values());
  private static final byte[] NOTHING = EncodedEntry.NOTHING;

  final String name;
  final ScriptEnvelope envelope;
  private final ScriptBatcher settle;

  public Events(ScriptEnvelope envelope, String group) {
    this.name = group;
    this.envelope = envelope;
    this.settle =
        new ScriptBatcher(envelope, Scripts.SETTLE, ScriptBatcher.Shape.KEYS, false) {
          @Override
          protected Command command(int partition, List<Item> batch, Session session) {
            StringBuilder actions = new StringBuilder();
            batch.forEach(item -> actions.append(item.action));
            Command command = script(Scripts.SETTLE, partition).add(actions.toString());
            batch.forEach(item -> command.add(item.first).add(item.second));
            return command;
          }
        };
  }

  /** Starts the call of a script that uses {@code lib/group.lua}, with more of the cache's keys. */
  Command script(Script script, int partition, String... otherKeys) {
    Place place = envelope.keyspace.place();
    Command command = Command.script(script, KEYS.size() + otherKeys.length, 1024);
    KEYS.forEach(key -> command.add(key(partition, key)));
    for (String other : otherKeys) {
      command.add(place.ownKey(partition, other));
    }
    return command.addDeadline();
  }

  String key(int partition, GroupKey key) {
    return envelope.keyspace.place().ownKey(partition, key.of(name));
  }

  public void acknowledge(Event.Receipt receipt, Completion completion) {
    Runnable alone =
        () -> settle.submit(new ScriptBatcher.Item(receipt.key(), 'A', receipt.id(), completion));
    if (receipt.claim == null) {
      alone.run();
    } else {
      receipt.claim.acknowledge(receipt.place, alone, completion);
    }
  }

  /** Keeps a held event from other consumers for at least this long. */
  public void extend(Event.Receipt receipt, long millis, Completion completion) {
    submit(receipt, 'E', millis, NOTHING, completion);
  }

  /** Ends an attempt, and makes the event visible after a delay. */
  public void retry(Event.Receipt receipt, long millis, Completion completion) {
    submit(receipt, 'R', millis, NOTHING, completion);
  }

  /** As {@link #retry}, without using up an attempt. */
  public void postpone(Event.Receipt receipt, long millis, Completion completion) {
    submit(receipt, 'L', millis, NOTHING, completion);
  }

  /** Undoes a claim whose event was not handled. */
  public void handBack(Event.Receipt receipt, Completion completion) {
    submit(receipt, 'U', 0, NOTHING, completion);
  }

  /** Leaves an event for a consumer of another schema version, or parks it if none has come. */
  public void passOver(Event.Receipt receipt, String message, Completion completion) {
    submit(receipt, 'O', 0, Event.why(UNDECODABLE, message), completion);
  }

  public void park(Event.Receipt receipt, String reason, String message, Completion completion) {
    submit(receipt, 'P', 0, Event.why(reason, message), completion);
  }

  public void requeue(Event.Receipt receipt, Completion completion) {
    submit(receipt, 'Q', 0, NOTHING, completion);
  }

  public void discard(Event.Receipt receipt, Completion completion) {
    submit(receipt, 'D', 0, NOTHING, completion);
  }

  private void submit(
      Event.Receipt receipt, char action, long delay, byte[] why, Completion completion) {
    ByteBuffer details = ByteBuffer.allocate(10 + why.length).putInt(receipt.delivery);
    Entry.putSixBytes(details, delay).put(why);
    ScriptBatcher.Item item =
        new ScriptBatcher.Item(receipt.key(), action, receipt.id(), details.array(), completion);
    if (receipt.claim == null) {
      settle.submit(item);
    } else {
      receipt.claim.spillThen(() -> settle.submit(item), completion);
    }
  }

  public Flux<Event> deadLetters() {
    return partitions()
        .concatMap(
            partition ->
                Pages.from(
                    deadLetters(partition, NOTHING),
                    page ->
                        page.isEmpty()
                            ? null
                            : deadLetters(partition, page.getLast().receipt().id())),
            0)
        .concatMapIterable(page -> page, 1);
  }

  private Mono<List<Event>> deadLetters(int partition, byte[] after) {
    return call(partition, () -> script(Scripts.DEAD_LETTERS, partition).add(after))
        .map(reply -> Event.readAll(reply, 0));
  }

  /** Requeues the dead letters that have a reason, or all, and emits their number. */
  public Mono<Long> requeueAll(@Nullable String reason) {
    return envelope.inOnePlace(settleDead("Q", reason));
  }

  /** As {@link #requeueAll}, but deletes them. */
  public Mono<Long> discardAll(@Nullable String reason) {
    return envelope.inOnePlace(settleDead("D", reason));
  }

  /** It goes through the ids once, so it ends even if requeued events are parked again. */
  private Mono<Long> settleDead(String action, @Nullable String reason) {
    byte[] why = reason == null ? NOTHING : Event.why(reason, "");
    return partitions()
        .flatMap(
            partition -> {
              Function<byte[], Mono<Reply>> page =
                  after ->
                      call(
                          partition,
                          () ->
                              script(Scripts.SETTLE_DEAD, partition)
                                  .add(action)
                                  .add(after)
                                  .add(why));
              return Pages.from(
                  page.apply(NOTHING), last -> last.size() < 2 ? null : page.apply(last.bytes(1)));
            },
            4)
        .reduce(0L, (sum, reply) -> sum + reply.number(0));
  }

  public Mono<ExpiryStats> stats() {
    return envelope.inOnePlace(sumOfPartitions());
  }

  private Mono<ExpiryStats> sumOfPartitions() {
    return partitions()
        .flatMap(
            partition -> call(partition, () -> script(Scripts.BACKLOG, partition, sharedSets())))
        .reduce(
            new ExpiryStats(0, 0, 0, Duration.ZERO),
            (sum, reply) ->
                new ExpiryStats(
                    sum.backlog() + reply.number(0),
                    sum.pending() + reply.number(1),
                    sum.deadLetters() + reply.number(2),
                    Duration.ofMillis(Math.max(sum.oldestDueAge().toMillis(), reply.number(3)))));
  }

  private String[] sharedSets() {
    return Stream.concat(
            Stream.of(ScriptEnvelope.OVERDUE),
            envelope.sweptTiers.stream().map(ScriptEnvelope::tierName))
        .toArray(String[]::new);
  }

  /** Takes in an event from another place. */
  Mono<?> adopt(byte[] id, byte[] entry, byte[] note, boolean dead, long visibleAt) {
    envelope.sawValue(entry.length);
    int partition = Event.keyOf(id).partition(envelope.keyspace.place().partitions());
    return call(
        partition,
        () ->
            script(Scripts.ADOPT_EVENT, partition)
                .add(dead ? "D" : "P")
                .add(id)
                .add(entry)
                .add(note)
                .add(visibleAt));
  }

  /** Deletes all that the group has in a partition, the claims' own keys before their index. */
  Mono<?> drop(int partition) {
    Place place = envelope.keyspace.place();
    return new Scanner(envelope)
        .members(key(partition, GroupKey.CLAIMS))
        .concatMapIterable(page -> page)
        .concatMapIterable(
            claim -> List.of(Claim.entryName(claim.name()), Claim.listName(claim.name())))
        .map(name -> place.ownKey(partition, name))
        .concatWith(Flux.fromIterable(KEYS).map(key -> key(partition, key)))
        .concatMap(key -> call(partition, () -> Command.of("UNLINK", key)))
        .then();
  }

  private Flux<Integer> partitions() {
    return envelope.wholeCache().thenMany(envelope.partitions());
  }

  Mono<Reply> call(int partition, Supplier<Command> command) {
    return envelope.call(partition, false, _ -> command.get()).map(Router.Answer::reply);
  }
}
