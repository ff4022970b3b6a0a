package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Primary;
import dev.rekindle.internal.transport.Reply;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads a cache's tag index, which {@code lib/tags.lua} describes. Thread-safe. */
final class TagIndex {
  private static final int PAGE = 1000;
  private static final byte[] AFTER_EVERY_ID = {(byte) 0xFF};
  private static final int TAGS_IN_A_RECORD_AT = 19;

  private final ScriptEnvelope envelope;

  TagIndex(ScriptEnvelope envelope) {
    this.envelope = envelope;
  }

  /** Lists the partition's keys that carry a tag. */
  Flux<List<Key>> keysWith(int partition, byte[] tag) {
    return Pages.from(
        page(partition, tag, null),
        last -> last.size() < PAGE ? null : page(partition, tag, last.getLast()));
  }

  private Mono<List<Key>> page(int partition, byte[] tag, @Nullable Key after) {
    return envelope
        .call(
            partition,
            false,
            _ ->
                Command.of(
                        "ZRANGEBYLEX",
                        envelope.keyspace.place().ownKey(partition, ScriptEnvelope.TAGS))
                    .add(
                        prefixed(after == null ? "[t" : "(t", tag),
                        after == null ? EncodedEntry.NOTHING : after.id)
                    .add(prefixed("(t", tag), AFTER_EVERY_ID)
                    .add("LIMIT")
                    .add(0)
                    .add(PAGE))
        .map(answer -> keysOf(answer.reply(), 0, tag));
  }

  /** Returns the keys of the {@code t} members that a reply has from an index on. */
  static List<Key> keysOf(Reply reply, int from, byte[] tag) {
    return IntStream.range(from, reply.size())
        .mapToObj(reply::bytes)
        .map(member -> new Key(Arrays.copyOfRange(member, 1 + tag.length, member.length)))
        .toList();
  }

  /** Returns the key of an {@code e} member, or null if it stands for an invalidation. */
  static @Nullable Key keyOfExpiryMember(byte[] member) {
    byte[] id = Arrays.copyOfRange(member, 7, member.length);
    return id.length > 0 && id[0] == (byte) 0xFF ? null : new Key(id);
  }

  static byte[] tagsOfRecord(byte[] record) {
    return Arrays.copyOfRange(record, TAGS_IN_A_RECORD_AT, record.length);
  }

  /** Emits true if no index can have been evicted, so that it need not be checked. */
  Mono<Boolean> isSafeFromEviction() {
    if (envelope.holdsData() || !envelope.tagged) {
      return Mono.just(
          true); // An expiring cache's index has no TTL, and allkeys policies are refused.
    }
    return envelope
        .router
        .primaries()
        .flatMap(this::neverEvicted)
        .reduce(true, Boolean::logicalAnd);
  }

  /** A server that no longer evicts may have done so before. */
  private Mono<Boolean> neverEvicted(Primary primary) {
    return envelope
        .router
        .call(
            primary,
            false,
            session -> session.mayEvict() ? Command.of("TIME") : Command.of("INFO", "stats"))
        .map(info ->
            !info.session().mayEvict() && info.reply().infoField("evicted_keys").equals("0"))
        .onErrorReturn(RedisSetupException.class, false);
  }

  private static byte[] prefixed(String start, byte[] tag) {
    return ByteBuffer.allocate(start.length() + tag.length)
        .put(start.getBytes(US_ASCII))
        .put(tag)
        .array();
  }
}
