package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.storage.DueSet.Claimed;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Partitions;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The sorted sets that one consumer sweeps, and how each kind is claimed. For the loop only. */
public final class DueSets {
  private static final String LISTED = "listed";
  private static final int SMALL_VALUE = 16 << 10;
  private static final int KEYS_PER_SAMPLE = 32;
  private static final int LOOK_AHEAD = 128;

  /** The safety net under pushes. */
  private static final long WATCHED_MILLIS = 45_000;

  /** A set of suspects is looked at after each claim that can add to it, and else this often. */
  private static final long SUSPECTS_MILLIS = 120_000;

  /** Bounds the harm of a step in Redis's clock. */
  private static final long LONGEST_MILLIS = 600_000;

  /**
   * Who takes an expiring cache's events.
   *
   * @param maxAttempts zero for a consumer that parks no event for its attempts
   */
  public record Claimant(Groups groups, Events group, long visibilityMillis, int maxAttempts) {}

  private final ScriptEnvelope envelope;
  private final @Nullable Claimant claimant;

  /** Each partition's groups, from when the consumer has joined until a script disagrees. */
  private final Map<Integer, Mono<List<String>>> groups = new HashMap<>();

  /** Without a claimant, due entries are deleted. */
  public DueSets(ScriptEnvelope envelope, @Nullable Claimant claimant) {
    this.envelope = envelope;
    this.claimant = claimant;
  }

  /** Makes the consumer join again before its next look, as Redis may have lost the groups. */
  public void forgetGroups() {
    groups.clear();
  }

  /** Completes once the consumer's group exists in a partition. */
  public Mono<?> join(int partition) {
    return Mono.defer(() -> groupsOf(partition));
  }

  public boolean yieldEvents() {
    return claimant != null;
  }

  /** Returns how many partitions it sweeps. Entries that owe an event are left to claimants. */
  public int partitionCount() {
    return claimant == null && envelope.holdsData() ? 0 : place().partitions();
  }

  /** Returns the sets that are known by now. Needs the layout to be known. */
  public List<DueSet> all() {
    List<DueSet> sets = new ArrayList<>();
    for (int partition = 0; partition < partitionCount(); partition++) {
      for (TierBand tier : envelope.sweptTiers) {
        sets.add(new Tier(partition, tier));
      }
      if (claimant != null) {
        sets.add(new Overdue(partition));
        sets.add(new Lapsing(partition));
        sets.add(new Singles(partition, GroupKey.PENDING));
        sets.add(new Singles(partition, GroupKey.SUSPECTS));
      }
    }
    return sets;
  }

  /** Returns the set in which an event of this key waits for its next delivery. */
  public String pendingSetOf(Key key) {
    return group().key(key.partition(place().partitions()), GroupKey.PENDING);
  }

  private Place place() {
    return envelope.keyspace.place();
  }

  private Claimant claimant() {
    return requireNonNull(claimant);
  }

  private Events group() {
    return claimant().group;
  }

  private Mono<List<String>> groupsOf(int partition) {
    return claimant == null
        ? Mono.just(List.of())
        : groups.computeIfAbsent(
            partition, _ -> claimant().groups.join(partition).cacheInvalidateIf(_ -> false));
  }

  private abstract class SortedSet implements DueSet {
    final int partition;
    private final String redisKey;
    final Partitions partitions = envelope.keyspace.partitions();

    SortedSet(int partition, String name) {
      this.partition = partition;
      this.redisKey = place().ownKey(partition, name);
    }

    @Override
    public String redisKey() {
      return redisKey;
    }

    /** Returns how long it may go without a look, whatever is added. Zero makes it watched. */
    long floor() {
      return 0;
    }

    /**
     * Returns how many times less often than the first tier it is looked at, where Redis cannot
     * push. Such servers tend to bill by request, so a cache gets about 50 looks a second for
     * entries, and 12 for the rest.
     */
    int rarity() {
      return 12;
    }

    /** Returns whether its members come due often and punctually enough to read them ahead. */
    boolean looksAhead() {
      return false;
    }

    @Override
    public Mono<Peek> peek(boolean ahead) {
      boolean watched = floor() == 0;
      long pollMillis = Math.max(floor(), rarity() * Math.max(100, 20L * place().partitions()));
      int most = ahead && looksAhead() ? LOOK_AHEAD : 1;
      String last = Integer.toString(most - 1);
      return groupsOf(partition)
          .then(
              partitions.call(
                  partition, watched, _ -> Command.of("ZRANGE", redisKey, "0", last, "WITHSCORES")))
          .map(answer ->
              new Peek(
                  members(answer.reply(), answer.session().earliestMicrosAgo(0)),
                  answer.reply().size() == 2 * most,
                  watched && answer.session().isTracking()
                      ? WATCHED_MILLIS
                      : Math.min(pollMillis, LONGEST_MILLIS)));
    }

    private static List<Member> members(Reply withScores, long nowMicros) {
      List<Member> members = new ArrayList<>(withScores.size() / 2);
      for (int i = 0; i < withScores.size(); i += 2) {
        long due = Math.clamp(withScores.number(i + 1), 0, Lifetimes.FOREVER);
        members.add(new Member(withScores.bytes(i), 1_000 * due - nowMicros));
      }
      return members;
    }

    @Override
    public Mono<Listing> list(int wanted) {
      return call(() ->
              Command.script(Scripts.LIST, 2, 256)
                  .add(redisKey)
                  .add(place().ownKey(partition, LISTED))
                  .addDeadline()
                  .add(wanted))
          .map(reply ->
              new Listing(
                  IntStream.range(1, reply.size()).mapToObj(reply::bytes).toList(),
                  reply.number(0) > 0));
    }

    /** Waiting for a slot that is moving would tie up demand that other partitions could meet. */
    final Mono<Reply> call(Supplier<Command> command) {
      return partitions.attempt(partition, _ -> command.get()).map(Router.Answer::reply);
    }

    /** Returns the result of a claim that Redis refused, because the groups have changed. */
    final Claimed afterRegrouping() {
      groups.remove(partition);
      return new Claimed(List.of(), 0, 0, 0);
    }
  }

  /** Entries, by deadline. */
  private final class Tier extends SortedSet {
    private final TierBand tier;

    /** The largest value met so far. While all are small, a claim only samples their sizes. */
    private int largestMet;

    Tier(int partition, TierBand tier) {
      super(partition, ScriptEnvelope.tierName(tier));
      this.tier = tier;
    }

    @Override
    public boolean yieldsEvents() {
      return claimant != null;
    }

    @Override
    long floor() {
      return envelope.floorOf(tier);
    }

    @Override
    int rarity() {
      return 1;
    }

    @Override
    boolean looksAhead() {
      return true;
    }

    @Override
    public Mono<Claimed> claim(List<byte[]> candidates, int largest) {
      List<Key> keys = candidates.stream().map(Key::new).toList();
      byte[] token = Long.toHexString(envelope.nextStamp()).getBytes(US_ASCII);
      return groupsOf(partition)
          .flatMap(known -> call(() -> command(keys, largest, token, known)))
          .doOnError(perhapsTooLarge -> largestMet = 0)
          .flatMap(reply ->
              reply.size() == 1
                  ? Mono.just(afterRegrouping())
                  : entriesOf(reply, token).map(entries -> claimed(keys, token, entries, reply)));
    }

    /**
     * Emits a reply that starts with the claim's entries. One that was renamed takes another round
     * trip, and is missing if its claim has lapsed meanwhile.
     */
    private Mono<Reply> entriesOf(Reply reply, byte[] token) {
      if (reply.size() != 3 || !(reply.get(0) instanceof Number)) {
        return Mono.just(reply);
      }
      return partitions
          .call(
              partition,
              false,
              _ ->
                  Command.of("GET", place().ownKey(partition, Claim.entryName(token)))
                      .reading(Entry::read))
          .map(Router.Answer::reply);
    }

    private Command command(List<Key> keys, int largest, byte[] token, List<String> known) {
      List<String> others = new ArrayList<>(List.of(LISTED));
      if (claimant != null) {
        String own = group().name;
        others.addAll(
            List.of(
                Groups.KEY,
                Claim.listName(token),
                Claim.entryName(token),
                GroupKey.CLAIMS.of(own),
                GroupKey.ACKS.of(own)));
        known.stream()
            .filter(name -> !name.equals(own))
            .forEach(name ->
                others.addAll(List.of(GroupKey.PENDING.of(name), GroupKey.EVENTS.of(name))));
      }
      return envelope
          .script(Scripts.CLAIM, partition, keys, others, new byte[keys.size()], 48 * keys.size())
          .add(envelope.sweptTiers.indexOf(tier) + 1)
          .add(largestMet > 0 && largestMet < SMALL_VALUE ? KEYS_PER_SAMPLE : 1)
          .add(largest)
          .add(claimant == null ? 0 : claimant.visibilityMillis)
          .add(token)
          .add(String.join(",", known))
          .reading(Entry::read);
    }

    private Claimed claimed(List<Key> keys, byte[] token, Reply entries, Reply reply) {
      int examined = reply.size() - 2;
      int tooLarge = (int) reply.number(examined);
      largestMet = Math.max(largestMet, tooLarge);
      int[] taken =
          IntStream.range(0, examined).filter(i -> entries.get(i) instanceof Entry).toArray();
      Claim claim = taken.length == 0 ? null : new Claim(group(), partition, token, taken.length);
      List<Event> events = new ArrayList<>(taken.length);
      for (int i : taken) {
        Entry entry = (Entry) requireNonNull(entries.get(i));
        largestMet = Math.max(largestMet, entry.payload.length);
        events.add(new Event(keys.get(i), entry, claim, events.size()));
      }
      return new Claimed(events, examined, tooLarge, reply.number(examined + 1));
    }
  }

  /** A set whose members become the group's pending events when they are claimed. */
  private abstract class Feeder extends SortedSet {
    Feeder(int partition, String name) {
      super(partition, name);
    }

    @Override
    public boolean yieldsEvents() {
      return false;
    }

    @Override
    public List<String> feeds() {
      return List.of(group().key(partition, GroupKey.PENDING));
    }
  }

  /** Overdue entries that a write has displaced, by deadline. */
  private final class Overdue extends Feeder {
    Overdue(int partition) {
      super(partition, ScriptEnvelope.OVERDUE);
    }

    /** The script finds its own page, so one candidate stands for that. */
    @Override
    public Mono<Listing> list(int wanted) {
      return Mono.just(new Listing(List.of(EncodedEntry.NOTHING), false));
    }

    @Override
    public Mono<Claimed> claim(List<byte[]> candidates, int largest) {
      return groupsOf(partition)
          .flatMap(known -> call(() -> command(known)))
          .map(reply -> reply.number(0) == 0 ? afterRegrouping() : new Claimed(List.of(), 1, 0, 0));
    }

    private Command command(List<String> known) {
      List<String> keys =
          new ArrayList<>(List.of(ScriptEnvelope.OVERDUE, ScriptEnvelope.DISPLACED, Groups.KEY));
      known.forEach(
          name -> keys.addAll(List.of(GroupKey.PENDING.of(name), GroupKey.EVENTS.of(name))));
      Command command = Command.script(Scripts.DISTRIBUTE, keys.size(), 512);
      keys.forEach(name -> command.add(place().ownKey(partition, name)));
      return command.addDeadline().add(String.join(",", known));
    }
  }

  /** Claims, by when they lapse. */
  private final class Lapsing extends Feeder {
    Lapsing(int partition) {
      super(partition, GroupKey.CLAIMS.of(group().name));
    }

    @Override
    public Mono<Claimed> claim(List<byte[]> tokens, int largest) {
      return Flux.fromIterable(tokens)
          .flatMap(token -> call(() -> new Claim(group(), partition, token, 0).command('L')), 4)
          .then(Mono.just(new Claimed(List.of(), tokens.size(), 0, 0)));
    }
  }

  /** Single events, by when they are visible. */
  private final class Singles extends SortedSet {
    private final boolean suspects;

    Singles(int partition, GroupKey key) {
      super(partition, key.of(group().name));
      this.suspects = key == GroupKey.SUSPECTS;
    }

    @Override
    public boolean holdsSuspects() {
      return suspects;
    }

    @Override
    public boolean yieldsEvents() {
      return true;
    }

    @Override
    public List<String> feeds() {
      return suspects ? List.of() : List.of(group().key(partition, GroupKey.SUSPECTS));
    }

    @Override
    long floor() {
      return suspects ? SUSPECTS_MILLIS : 0;
    }

    @Override
    public Mono<Claimed> claim(List<byte[]> ids, int largest) {
      return call(
              () -> {
                Command command =
                    group()
                        .script(Scripts.REDELIVER, partition, LISTED)
                        .add(suspects ? "S" : "P")
                        .add(claimant().visibilityMillis)
                        .add(largest)
                        .add(claimant().maxAttempts);
                ids.forEach(command::add);
                return command;
              })
          .map(reply ->
              new Claimed(
                  Event.readAll(reply, 3),
                  (int) reply.number(1),
                  (int) reply.number(2),
                  reply.number(0)));
    }
  }
}
