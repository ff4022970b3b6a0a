package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.ExpiryTiers;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.policy.IdleTimeout;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Partitions;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Script;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One cache's place in Redis: its keyspace, and the keys and settings that each of its scripts is
 * called with, as {@code lib/settings.lua} describes them. For the loop only, once constructed.
 */
public final class ScriptEnvelope {
  static final String OVERDUE = "overdue";
  static final String DISPLACED = "displaced";
  static final String TIER = "due:";
  static final String CHANGES = "changes";
  static final String TAGS = "tags";
  static final String TAGGED = "tagged";

  final Router router;
  final Keyspace keyspace;

  /** What it was built as. {@link #holdsData} says how its entries are kept. */
  final Contents contents;

  final boolean tagged;

  final long leaseMillis;
  final long idleLifetime;
  final String cacheName;
  final boolean neverExpires;
  final Opener opener;
  final Staging staging;

  final Takeover takeover;

  /** The tiers to sweep: this instance's, and then those of other instances' tables. */
  final List<TierBand> sweptTiers;

  /** Is run when invalidated entries have waited so long that nobody seems to reclaim them. */
  Runnable onNeglect = () -> {};

  private final int schemaVersion;
  private final long longestLoad;
  private List<TierBand> tiers;
  private long retention;

  /** The place that the tiers and the fixed arguments are for. */
  private @Nullable Place settled;

  private final Map<Long, Long> lowestFloors = new HashMap<>();
  private final Map<Integer, byte[][]> fixedArguments = new HashMap<>();
  private long stamp = new SecureRandom().nextLong() << 1;

  /** Until a value has been seen, reads assume that values are large. */
  private int valueBytes = 16 << 10;

  private boolean sawValue;

  public ScriptEnvelope(Router router, Keyspace keyspace, CacheSpec<?, ?> spec) {
    this.router = router;
    this.keyspace = keyspace;
    this.contents = spec.contents;
    this.tagged = spec.tags != null;
    this.tiers = TierBand.indexed(spec.tiers());
    this.leaseMillis = spec.leaseMillis;
    this.idleLifetime = IdleTimeout.lifetimeFor(spec.idleMillis);
    this.schemaVersion = spec.schemaVersion;
    this.retention = Freshness.of(spec).retention();
    this.longestLoad = spec.loadTimeoutMillis + spec.leaseMillis;
    this.cacheName = spec.name;
    this.neverExpires = spec.neverExpire;
    this.sweptTiers = new ArrayList<>(tiers);
    tiers.forEach(tier -> lowestFloors.put(tier.bound(), tier.floor()));
    this.staging = new Staging(router.loop());
    this.opener = new Opener(this);
    this.takeover = new Takeover(this);
  }

  /** Returns whether its entries are an expiring cache's. Thread-safe. */
  public boolean holdsData() {
    return keyspace.holdsData();
  }

  /** Returns whether it was built as an ordinary cache, and has since become an expiring one. */
  boolean isConverted() {
    return contents.isReplaceable() && holdsData();
  }

  /** Adapts to the place that the cache has been followed to. */
  private void settle() {
    Place place = keyspace.place();
    if (place.equals(settled)) {
      return;
    }
    settled = place;
    fixedArguments.clear();
    if (isConverted()) {
      retention = 0;
      tiers = TierBand.indexed(ExpiryTiers.indexed());
      sweptTiers.clear();
      sweptTiers.addAll(tiers);
      lowestFloors.clear();
      tiers.forEach(tier -> lowestFloors.put(tier.bound(), tier.floor()));
    }
  }

  /** Returns the tiers that this instance files in. */
  List<TierBand> tiers() {
    settle();
    return tiers;
  }

  /** Emits each partition's number. Thread-safe. */
  Flux<Integer> partitions() {
    return Flux.defer(() -> keyspace.partitions().all());
  }

  /** Sends a command to a partition of today's place, or fails if the cache has left it by then. */
  Mono<Router.Answer> call(int partition, boolean tracked, Function<Session, Command> command) {
    return keyspace.partitions().call(partition, tracked, command);
  }

  /** Does the work again, whatever came of it, if the cache was moved meanwhile. Thread-safe. */
  <T> Mono<T> inOnePlace(Mono<T> work) {
    return Mono.defer(() -> {
      Partitions before = keyspace.partitions();
      return work.materialize()
          .flatMap(outcome ->
              before.equals(keyspace.partitions())
                  ? Mono.just(outcome).<T>dematerialize()
                  : inOnePlace(work));
    });
  }

  /** Starts bringing in an expiring cache's data from where it lay before. Thread-safe. */
  public void startTakeover() {
    router.loop().execute(takeover::start);
  }

  /** Stops looking at the descriptor, and for older data. */
  public void close() {
    opener.stopDescribing();
    takeover.stop();
  }

  /** Completes once all of the cache's data is in its place. Thread-safe. */
  Mono<Void> wholeCache() {
    return takeover.completion();
  }

  /** Adds the tiers that other instances file in. */
  void sweepAlso(Set<TierBand> others) {
    settle();
    Map<Long, Long> before = Map.copyOf(lowestFloors);
    for (TierBand tier : others) {
      if (!lowestFloors.containsKey(tier.bound())) {
        sweptTiers.add(tier);
      }
      lowestFloors.merge(tier.bound(), tier.floor(), Math::min);
    }
    if (!lowestFloors.equals(before)) {
      fixedArguments.clear();
      keyspace.reset();
    }
  }

  /** Returns the least time that any instance's entry has when it is filed in the tier. */
  long floorOf(TierBand tier) {
    return lowestFloors.getOrDefault(tier.bound(), tier.floor());
  }

  /** Returns the names of the tiers that an instance of format 0xF9 is likely to file in. */
  List<String> formerTierNames() {
    return Stream.concat(tiers.stream(), TierBand.indexed(ExpiryTiers.indexed()).stream())
        .map(ScriptEnvelope::tierName)
        .distinct()
        .toList();
  }

  static String tierName(TierBand tier) {
    return TIER + (tier.bound() == TierBand.OPEN ? "max" : Long.toString(tier.bound()));
  }

  /** Returns a number that no other write or lease has. It is even, and never zero. */
  long nextStamp() {
    stamp += stamp == -2 ? 4 : 2;
    return stamp;
  }

  /** Returns whether the cache has no index, so that a change to an entry touches no other key. */
  boolean isPlain() {
    return tiers.isEmpty() && !tagged && !holdsData();
  }

  /** Returns the native TTL of a plain cache's entry, or zero for none. */
  long nativeTtl(EncodedEntry encoded) {
    return encoded.lifetime == Lifetimes.FOREVER
        ? 0
        : encoded.lifetime + (encoded.kind == 'V' ? retention : 0);
  }

  byte[] bodyStart(int partition, EncodedEntry encoded, long entryStamp) {
    return bodyStart(partition, encoded, entryStamp, schemaVersion, true);
  }

  byte[] bodyStart(
      int partition, EncodedEntry encoded, long entryStamp, int schema, boolean knowsTags) {
    if (encoded.payload.length > 0) {
      sawValue(encoded.payload.length);
    }
    return Entry.bodyStart(
        encoded.kind,
        entryStamp,
        encoded.lifetime,
        encoded.limit,
        schema,
        keyspace.place().prefix(partition).length,
        tagged && knowsTags ? encoded.tags : null);
  }

  /**
   * Returns a running average of the values' sizes, to cap reads by bytes before they are known.
   */
  int valueBytes() {
    return valueBytes;
  }

  /** Returns whether {@link #valueBytes} is more than an assumption. */
  boolean knowsValueBytes() {
    return sawValue;
  }

  /**
   * Returns how many values to hold at a time: fewer if they are large, or if none has been seen.
   */
  public int valuesAtATime(int most) {
    return Math.clamp(sawValue ? (8 << 20) / Math.max(1, valueBytes) : 2, 1, most);
  }

  void sawMiss() {
    if (!sawValue) {
      valueBytes -= valueBytes / 16;
    }
  }

  void sawValue(int bytes) {
    valueBytes += sawValue ? (bytes - valueBytes) / 16 : bytes - valueBytes;
    sawValue = true;
  }

  /** Refuses a server that could lose a reliable cache's data. One with copies is only watched. */
  void requireSuitable(Session session) {
    if (holdsData()) {
      session.requireDurable();
    } else if (session.mayEvictAnyKey()) {
      opener.keepDescribing();
    }
  }

  /** Marks a script's call as a user's write, which must not land late or without replicas. */
  Command asWrite(Command script, int partition, Session session) {
    if (session.scriptsEvadeReplicaDemand()) {
      script.probedBy(Command.of("HDEL", keyspace.place().ownKey(partition, CHANGES), ""));
    }
    return script.fenced();
  }

  /** Starts the call of a script that works only on the cache's own keys. */
  Command script(Script script, int partition, byte[] actions) {
    return script(script, partition, List.of(), List.of(), actions, 0);
  }

  /**
   * Starts a script's call. The caller adds the items' arguments.
   *
   * @param otherKeys the names of more of the cache's own keys, declared after the entries
   */
  Command script(
      Script script,
      int partition,
      List<Key> keys,
      List<String> otherKeys,
      byte[] actions,
      int capacity) {
    byte[][] fixed = fixedArguments(partition);
    byte[] prefix = keyspace.place().prefix(partition);
    Command command =
        Command.script(
            script,
            keys.size() + otherKeys.size() + fixed.length - 1,
            capacity + 128 + (fixed.length + otherKeys.size()) * 64);
    for (Key key : keys) {
      command.add(prefix, key.id);
    }
    for (String other : otherKeys) {
      command.add(keyspace.place().ownKey(partition, other));
    }
    for (int i = 0; i < fixed.length - 1; i++) {
      command.add(fixed[i]);
    }
    return withSettings(command, partition, EncodedEntry.NOTHING, actions);
  }

  /** Starts the call of a script that names no key but the state. */
  Command stateScript(Script script, int partition, byte[] actions) {
    Command command = Command.script(script, 1, 256).add(keyspace.place().stateKey(partition));
    return withSettings(command, partition, EncodedEntry.NOTHING, actions);
  }

  /** Starts a call for one entry of a slot that is moving, with what {@link #goAlone} emitted. */
  Command aloneScript(Script script, int partition, Key key, byte[] state, byte[] actions) {
    Command command = Command.script(script, 1, 512).add(keyspace.place().entryKey(key));
    return withSettings(command, partition, state, actions);
  }

  /** Emits the state, for scripts that cannot name its key. */
  Mono<byte[]> goAlone(int partition) {
    return call(
            partition, false, _ -> stateScript(Scripts.GO_ALONE, partition, EncodedEntry.NOTHING))
        .map(answer -> answer.reply().bytes(0));
  }

  private Command withSettings(Command command, int partition, byte[] state, byte[] actions) {
    byte[][] fixed = fixedArguments(partition);
    return command
        .addDeadline()
        .add(fixed[fixed.length - 1], state)
        .add(actions)
        .preparedBy(() -> opener.open(partition));
  }

  private byte[][] fixedArguments(int partition) {
    settle();
    return fixedArguments.computeIfAbsent(partition, this::ownKeysAndSettings);
  }

  private byte[][] ownKeysAndSettings(int partition) {
    Place place = keyspace.place();
    long[] times = {retention, leaseMillis, longestLoad};
    ByteBuffer settings = ByteBuffer.allocate(6 * times.length + 7 + 12 * sweptTiers.size());
    for (long time : times) {
      Entry.putSixBytes(settings, time);
    }
    settings.putShort((short) schemaVersion).putShort((short) place.prefix(partition).length);
    settings
        .put((byte) (holdsData() ? 1 : 0))
        .put((byte) (tagged ? 1 : 0))
        .put((byte) sweptTiers.size());
    List<String> names = new ArrayList<>();
    for (TierBand tier : sweptTiers) {
      Entry.putSixBytes(Entry.putSixBytes(settings, tier.floor()), tier.bound());
      names.add(tierName(tier));
    }
    if (holdsData()) {
      names.addAll(List.of(OVERDUE, DISPLACED));
    }
    if (tagged) {
      names.addAll(List.of(TAGS, TAGGED));
    }
    names.add(CHANGES);
    return Stream.concat(
            names.stream().map(what -> place.ownKey(partition, what).getBytes(UTF_8)),
            Stream.of(place.stateKey(partition), settings.array()))
        .toArray(byte[][]::new);
  }
}
