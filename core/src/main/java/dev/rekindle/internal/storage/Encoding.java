package dev.rekindle.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.rekindle.CodecException;
import dev.rekindle.KeyCodec;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.codec.Text;
import dev.rekindle.internal.policy.CacheSpec;
import dev.rekindle.internal.policy.IdleTimeout;
import dev.rekindle.internal.policy.Jitter;
import dev.rekindle.internal.policy.Lifetimes;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.state.Immutability;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.support.Counters;
import dev.rekindle.internal.support.EntryTerms;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/** Checks a cache's keys and values, and converts them to and from what is stored. Thread-safe. */
public final class Encoding<K, V> {
  private static final int MAX_KEY_BYTES = 4096;
  private static final int MAX_TAG_BYTES = 1024;
  private static final int MAX_TAGS = 256;

  private final String name;
  private final KeyCodec<K> keyCodec;
  private final Payloads<V> payloads;
  private final @Nullable ToLongBiFunction<K, V> ttl;
  private final long absentMillis;
  private final long idleLifetime;
  private final Lifetimes lifetimes;
  private final @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> tags;

  public Encoding(CacheSpec<K, V> spec, CodecContext codecs, Counters counters) {
    boolean data = !spec.contents.isReplaceable();
    this.name = spec.name;
    this.keyCodec = spec.keyCodec.get();
    this.payloads = new Payloads<>(spec, codecs.forData(data), counters);
    this.ttl = spec.ttl;
    this.absentMillis = spec.absentMillis;
    this.idleLifetime = IdleTimeout.lifetimeFor(spec.idleMillis);
    this.lifetimes =
        new Lifetimes(TierBand.rounded(spec.tiers()), data ? Jitter.NONE : spec.jitter);
    this.tags = spec.tags;
  }

  public Key key(K key) {
    return rawKey(keyCodec.encode(requireNonNull(key, "key")));
  }

  public Key rawKey(String text) {
    byte[] id = Text.encode(text);
    if (id.length > MAX_KEY_BYTES) {
      throw new IllegalArgumentException(
          "a key of cache \"" + name + "\" has " + id.length + " bytes; the limit is 4 KiB");
    }
    return new Key(id);
  }

  /** Returns the key with this text, or null if there is none. */
  public @Nullable K decode(Key key) {
    try {
      return keyCodec.decode(key.text());
    } catch (Throwable e) {
      return null;
    }
  }

  /**
   * Returns a value entry's value. If it has none that this cache can read, counts it and returns
   * null.
   */
  public @Nullable V decode(Entry entry) {
    return payloads.decode(entry);
  }

  /**
   * Returns a new object from what a value was just encoded as, or null as {@link #decode} does.
   */
  public @Nullable V copy(EncodedEntry encoded) {
    return payloads.decode(encoded.payload);
  }

  /** Returns whether {@link #decode} would return a value, without counting or logging. */
  public boolean canDecode(Entry entry) {
    return payloads.canDecode(entry);
  }

  /** Returns whether the entry has this cache's schema version, or one that it upgrades. */
  public boolean knowsSchemaOf(Entry entry) {
    return payloads.knowsSchemaOf(entry);
  }

  /** Returns whether callers may share this object, because none can change any part of it. */
  public boolean isShareable(V value) {
    return Immutability.isDeep(value);
  }

  /** As {@link #entry}, but counts and logs a value that cannot be kept, and returns null. */
  public @Nullable EncodedEntry entryIfStorable(K key, V value, EntryTerms terms) {
    long lifetime = lifetime(key, value, terms);
    byte[] payload = payloads.encodeIfStorable(value);
    return payload == null ? null : tagged(key, value, lifetime, payload, terms);
  }

  public CodecException undecodable() {
    return payloads.undecodable();
  }

  /** Returns the entry for a value with the cache's own TTL. */
  public EncodedEntry entry(K key, V value) {
    return entry(key, value, EntryTerms.NONE);
  }

  public EncodedEntry entry(K key, V value, EntryTerms terms) {
    return tagged(key, value, lifetime(key, value, terms), payloads.encode(value), terms);
  }

  /** Returns the record that the source has no value, or null if the cache keeps none. */
  public @Nullable EncodedEntry absence(EntryTerms terms) {
    if (absentMillis == 0) {
      return null;
    }
    long lifetime =
        terms.ttl() == null ? absentMillis : Math.min(absentMillis, terms.ttl().toMillis());
    return new EncodedEntry('A', lifetime, EncodedEntry.NOTHING, pack(terms.tags()));
  }

  public boolean hasTags() {
    return tags != null;
  }

  private long lifetime(K key, V value, EntryTerms terms) {
    requireNonNull(value, "value");
    if (terms.ttl() != null) {
      return lifetime(terms.ttl().toMillis());
    }
    return ttl == null ? Lifetimes.FOREVER : lifetime(ttl.applyAsLong(key, value));
  }

  public EncodedEntry entry(K key, V value, Duration ownTtl) {
    return encode(key, value, lifetime(Checks.millis("ttl", ownTtl)));
  }

  /** Returns the entry for a write that has an {@link Ending}. */
  public EncodedEntry entryWithoutLifetime(K key, V value) {
    return encode(key, value, 0);
  }

  private long lifetime(long millis) {
    return lifetimes.of(millis, ThreadLocalRandom.current().nextDouble());
  }

  private EncodedEntry encode(K key, V value, long lifetime) {
    return tagged(key, value, lifetime, payloads.encode(value), EntryTerms.NONE);
  }

  private EncodedEntry tagged(K key, V value, long lifetime, byte[] payload, EntryTerms terms) {
    Collection<String> names =
        tags == null ? List.of() : requireNonNull(tags.apply(key, value), "tags");
    if (!terms.tags().isEmpty()) {
      names = new LinkedHashSet<>(names);
      names.addAll(terms.tags());
    }
    return idleLifetime > 0 && idleLifetime < lifetime
        ? new EncodedEntry('V', idleLifetime, lifetime, payload, pack(names))
        : new EncodedEntry('V', lifetime, payload, pack(names));
  }

  private byte[] pack(Collection<String> names) {
    if (names.isEmpty()) {
      return EncodedEntry.NOTHING;
    }
    if (names.size() > MAX_TAGS) {
      throw new IllegalArgumentException(
          "an entry of cache \""
              + name
              + "\" has "
              + names.size()
              + " tags; the limit is "
              + MAX_TAGS);
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    names.forEach(tag -> packed.writeBytes(tag(tag)));
    return packed.toByteArray();
  }

  /** Returns a tag as it is stored: its length, then its text. */
  public byte[] tag(String tag) {
    if (tags == null) {
      throw new IllegalStateException(
          "cache \"" + name + "\" has no tags: build it with tags(...)");
    }
    byte[] text = Text.encode(requireNonNull(tag, "tag"));
    if (text.length > MAX_TAG_BYTES) {
      throw new IllegalArgumentException(
          "a tag of cache \"" + name + "\" has " + text.length + " bytes; the limit is 1 KiB");
    }
    return ByteBuffer.allocate(2 + text.length).putShort((short) text.length).put(text).array();
  }

  /** Returns the tags that a stored entry would get, or null if it cannot be decoded. */
  public byte @Nullable [] tagsOf(Key key, Entry entry) {
    K decodedKey = decode(key);
    V value = decode(entry);
    return decodedKey == null || value == null || tags == null
        ? null
        : pack(tags.apply(decodedKey, value));
  }
}
