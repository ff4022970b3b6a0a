package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads a cache's tag index, which {@code lib/tags.lua} describes. Thread-safe. */
public final class TagIndex {
  private static final int FIRST_PAGE = 100;
  private static final int PAGE = 1000;
  private static final byte[] AFTER_EVERY_ID = {(byte) 0xFF};

  /**
   * Some keys that carry a tag.
   *
   * @param droppable whether {@link #drop} will do: the entries are copies in no tier, and the
   *     records that it leaves will expire
   */
  public record Page(List<Key> keys, boolean last, boolean droppable) {}

  final ScriptEnvelope envelope;

  public TagIndex(ScriptEnvelope envelope) {
    this.envelope = envelope;
  }

  /**
   * Voids the partition's loads in flight that would carry the tag, then lists its keys that do.
   */
  public Flux<Page> invalidate(int partition, byte[] tag) {
    return Pages.from(
        firstPage(partition, tag), page -> page.last ? null : pageAfter(page, partition, tag));
  }

  /**
   * Deletes a page's entries and takes them off the tag's list, without a script. One that has lost
   * the tag since it was listed goes too, which is harmless for a copy.
   */
  public Mono<Void> drop(int partition, byte[] tag, List<Key> keys) {
    return envelope
        .router
        .call(
            partition,
            false,
            _ -> {
              byte[] prefix = envelope.keyspace.prefix(partition);
              byte[] listed = prefixed("t", tag);
              Command entries = Command.of("UNLINK");
              Command members =
                  Command.of("ZREM", envelope.keyspace.ownKey(partition, ScriptEnvelope.TAGS));
              for (Key key : keys) {
                entries.add(prefix, key.id);
                members.add(listed, key.id);
              }
              return members.atomicallyAfter(entries);
            })
        .then();
  }

  /** Returns the key of an {@code e} member, or null if it stands for an invalidation. */
  static @Nullable Key keyOfExpiryMember(byte[] member) {
    byte[] id = Arrays.copyOfRange(member, 7, member.length);
    return id.length > 0 && id[0] == (byte) 0xFF ? null : new Key(id);
  }

  Mono<Reply> step(int partition, char action, byte[] argument) {
    return envelope
        .router
        .call(
            partition,
            false,
            _ ->
                envelope
                    .script(Scripts.TAGGED, partition, new byte[] {(byte) action})
                    .add(argument)
                    .add(FIRST_PAGE))
        .map(Router.Answer::reply);
  }

  private Mono<Page> firstPage(int partition, byte[] tag) {
    return step(partition, 'F', tag)
        .map(reply -> {
          int count = reply.size() - 1;
          return page(
              reply, tag, count, FIRST_PAGE, envelope.tiers.isEmpty() && reply.number(count) == 1);
        });
  }

  /** Needs no script, which would copy every member twice more. */
  private Mono<Page> pageAfter(Page last, int partition, byte[] tag) {
    return envelope
        .router
        .call(
            partition,
            false,
            _ ->
                Command.of("ZRANGEBYLEX", envelope.keyspace.ownKey(partition, ScriptEnvelope.TAGS))
                    .add(prefixed("(t", tag), last.keys.get(last.keys.size() - 1).id)
                    .add(prefixed("(t", tag), AFTER_EVERY_ID)
                    .add("LIMIT")
                    .add(0)
                    .add(PAGE))
        .map(answer -> page(answer.reply(), tag, answer.reply().size(), PAGE, last.droppable));
  }

  private static Page page(Reply reply, byte[] tag, int count, int limit, boolean droppable) {
    List<Key> keys =
        IntStream.range(0, count)
            .mapToObj(reply::bytes)
            .map(member -> new Key(Arrays.copyOfRange(member, 1 + tag.length, member.length)))
            .toList();
    return new Page(keys, count < limit, droppable);
  }

  private static byte[] prefixed(String start, byte[] tag) {
    return ByteBuffer.allocate(start.length() + tag.length)
        .put(start.getBytes(US_ASCII))
        .put(tag)
        .array();
  }
}
