package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Codec;
import dev.rekindle.CodecException;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.codec.Compression;
import dev.rekindle.internal.codec.ValueCodecs;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.state.ValueRefusal;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.Throttle;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Converts a cache's values to and from payloads, and reports those that fail. Thread-safe. */
final class Payloads<V> {
  private static final Logger LOG = LoggerFactory.getLogger(Payloads.class);
  private static final int MAX_CAUSES_LOGGED = 32;

  private final String name;
  private final Codec<V> codec;
  private final Function<byte[], V> current;
  private final int schemaVersion;
  private final Map<Integer, Function<byte[], V>> upgrades = new HashMap<>();
  private final Compression compression;
  private final Counters counters;
  private final Throttle decodeWarnings = new Throttle();
  private final Set<String> loggedCauses = ConcurrentHashMap.newKeySet();

  Payloads(CacheSpec<?, V> spec, CodecContext context, Counters counters) {
    this.name = spec.name;
    this.codec = bind(spec.codec, context);
    this.current = codec::decode;
    this.schemaVersion = spec.schemaVersion;
    spec.upgrades.forEach((version, upgrade) -> upgrades.put(version, reader(upgrade, context)));
    this.compression = new Compression(spec.compressAbove, spec.maxValueBytes);
    this.counters = counters;
  }

  private <T> Codec<T> bind(Codec<T> given, CodecContext context) {
    try {
      return ValueCodecs.bind(given, context);
    } catch (ValueRefusal e) {
      throw new IllegalArgumentException(
          "cache \"" + name + "\" cannot keep its values whole: " + e.getMessage(), e);
    }
  }

  private <O> Function<byte[], V> reader(CacheSpec.Upgrade<O, V> upgrade, CodecContext context) {
    Codec<O> older = bind(upgrade.codec(), context);
    return payload -> upgrade.conversion().apply(older.decode(payload));
  }

  /** Returns what reads this entry's payload, or null if nothing does. */
  private @Nullable Function<byte[], V> readerOf(Entry entry) {
    if (entry.kind() != Entry.Kind.VALUE) {
      return null;
    }
    return entry.schemaVersion == schemaVersion ? current : upgrades.get(entry.schemaVersion);
  }

  boolean knowsSchemaOf(Entry entry) {
    return readerOf(entry) != null;
  }

  boolean canDecode(Entry entry) {
    Function<byte[], V> reader = readerOf(entry);
    try {
      return reader != null && reader.apply(compression.unpack(entry.payload)) != null;
    } catch (Throwable e) {
      return false;
    }
  }

  @Nullable V decode(Entry entry) {
    Function<byte[], V> reader = readerOf(entry);
    return reader == null ? unreadable() : decode(entry.payload, reader);
  }

  @Nullable V decode(byte[] payload) {
    return decode(payload, current);
  }

  private @Nullable V decode(byte[] stored, Function<byte[], V> reader) {
    try {
      V value = reader.apply(compression.unpack(stored));
      if (value != null) {
        return value;
      }
    } catch (Throwable e) {
      decodeWarnings.occurred(times ->
          LOG.warn(
              "Cache \"{}\" could not decode {} stored value(s): {}",
              name,
              times,
              ValueCodecs.describe(e)));
    }
    return unreadable();
  }

  private @Nullable V unreadable() {
    counters.unreadable.increment();
    return null;
  }

  CodecException undecodable() {
    return new CodecException(
        "cache \"%s\" holds a value that its codec cannot decode, or that has a schema version other than %s"
            .formatted(name, schemaVersion));
  }

  @SuppressWarnings("UnusedException") // The cause's message can quote the value.
  byte[] encode(V value) {
    byte[] payload;
    try {
      payload = requireNonNull(codec.encode(value));
    } catch (Throwable e) {
      throw new CodecException(
          "cache \"%s\" cannot encode a %s: %s"
              .formatted(name, value.getClass().getName(), ValueCodecs.describe(e)));
    }
    if (payload.length > compression.limit()) {
      throw new IllegalArgumentException(
          "a value of cache \"%s\" has %s bytes; maxValueBytes is %s"
              .formatted(name, payload.length, compression.limit()));
    }
    return compression.pack(payload);
  }

  /** As {@link #encode}, but counts a failure, logs each cause once, and returns null. */
  byte @Nullable [] encodeIfStorable(V value) {
    try {
      return encode(value);
    } catch (CodecException | IllegalArgumentException e) {
      counters.unstorable.increment();
      String cause = e instanceof CodecException ? String.valueOf(e.getMessage()) : "size";
      if (loggedCauses.size() < MAX_CAUSES_LOGGED && loggedCauses.add(cause)) {
        LOG.warn("A loaded value was returned without being cached, because {}", e.getMessage());
      }
      return null;
    }
  }
}
