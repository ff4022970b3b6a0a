package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Script;
import dev.rekindle.internal.transport.Session;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One cache's place in Redis: its keyspace, and the keys and settings that each of its scripts is
 * called with, as {@code lib/entry.lua} describes them. For the loop only, once constructed.
 */
public final class ScriptEnvelope {
  static final String PENDING = "pending";
  static final String CLAIMS = "claims";
  static final String TIER = "due:";
  static final String TAGS = "tags";

  final Router router;
  final Keyspace keyspace;
  final Contents contents;
  final boolean tagged;
  final List<TierBand> tiers;
  final long leaseMillis;
  private final int schemaVersion;
  private final long retention;
  private final long[] times;
  private final List<String> ownKeyNames = new ArrayList<>();
  private final Map<Integer, byte[][]> fixedArguments = new HashMap<>();
  private long stamp = new SecureRandom().nextLong();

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
    this.schemaVersion = spec.schemaVersion;
    this.retention = Freshness.of(spec).retention();
    this.times =
        new long[] {retention, spec.leaseMillis, spec.loadTimeoutMillis + spec.leaseMillis};
    tiers.forEach(tier -> ownKeyNames.add(tierName(tier)));
    if (contents.hasEvents()) {
      ownKeyNames.addAll(List.of(PENDING, "events", "dead", CLAIMS, "acks"));
    }
    if (tagged) {
      ownKeyNames.addAll(List.of(TAGS, "tagged"));
    }
  }

  static String tierName(TierBand tier) {
    return TIER + (tier.bound() == TierBand.OPEN ? "max" : Long.toString(tier.bound()));
  }

  /** Returns a number that no other write or lease has, and never zero. */
  long nextStamp() {
    return ++stamp != 0 ? stamp : ++stamp;
  }

  /** Returns whether the cache has no index, so that a change to an entry touches no other key. */
  boolean isPlain() {
    return ownKeyNames.isEmpty();
  }

  /** Returns the native TTL of a plain cache's entry, or zero for none. */
  long nativeTtl(EncodedEntry encoded) {
    return encoded.lifetime == Lifetimes.FOREVER
        ? 0
        : encoded.lifetime + (encoded.kind == 'V' ? retention : 0);
  }

  byte[] header(long written, EncodedEntry encoded, long entryStamp) {
    if (encoded.payload.length > 0) {
      sawValue(encoded.payload.length);
    }
    return Entry.header(written, encoded.kind, entryStamp, encoded.lifetime, schemaVersion);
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

  void sawMiss() {
    if (!sawValue) {
      valueBytes -= valueBytes / 16;
    }
  }

  void sawValue(int bytes) {
    valueBytes += sawValue ? (bytes - valueBytes) / 16 : bytes - valueBytes;
    sawValue = true;
  }

  /** Refuses a server that could lose a reliable cache's data. */
  void requireSuitable(Session session) {
    if (!contents.isReplaceable()) {
      session.requireDurable();
    }
  }

  /** Starts the call of a script that works only on the cache's own keys. */
  Command script(Script script, int partition, byte[] actions) {
    return script(script, partition, List.of(), null, actions, 0);
  }

  /**
   * Starts a script's call. The caller adds the items' arguments.
   *
   * @param extraKey the name of one more key of the cache's own, declared after the entries
   */
  Command script(
      Script script,
      int partition,
      List<Key> keys,
      @Nullable String extraKey,
      byte[] actions,
      int capacity) {
    byte[][] fixed = fixedArguments.computeIfAbsent(partition, this::ownKeysAndSettings);
    byte[] prefix = keyspace.prefix(partition);
    Command command =
        Command.script(
            script,
            keys.size() + (extraKey == null ? 0 : 1) + fixed.length - 1,
            capacity + 128 + fixed.length * 64);
    for (Key key : keys) {
      command.add(prefix, key.id);
    }
    if (extraKey != null) {
      command.add(keyspace.ownKey(partition, extraKey));
    }
    for (int i = 0; i < fixed.length - 1; i++) {
      command.add(fixed[i]);
    }
    return command.addDeadline().add(fixed[fixed.length - 1]).add(actions);
  }

  private byte[][] ownKeysAndSettings(int partition) {
    ByteBuffer settings = ByteBuffer.allocate(6 * times.length + 7 + 12 * tiers.size());
    for (long time : times) {
      putMillis(settings, time);
    }
    settings.putShort((short) schemaVersion).putShort((short) keyspace.prefix(partition).length);
    settings
        .put((byte) (contents.hasEvents() ? 1 : 0))
        .put((byte) (tagged ? 1 : 0))
        .put((byte) tiers.size());
    tiers.forEach(tier -> putMillis(putMillis(settings, tier.floor()), tier.bound()));
    return Stream.concat(
            ownKeyNames.stream().map(what -> keyspace.ownKey(partition, what).getBytes(UTF_8)),
            Stream.of(settings.array()))
        .toArray(byte[][]::new);
  }

  /** Writes the six bytes that scripts read a time from. */
  static ByteBuffer putMillis(ByteBuffer buffer, long millis) {
    return buffer.putShort((short) (millis >>> 32)).putInt((int) millis);
  }
}
