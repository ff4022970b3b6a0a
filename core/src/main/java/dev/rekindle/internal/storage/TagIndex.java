package dev.rekindle.internal.storage;

import dev.rekindle.RedisSetupException;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads a cache's tag index, which {@code lib/tags.lua} describes. Thread-safe. */
public final class TagIndex {
  private static final int PAGE = 500;

  /**
   * Some keys that carry a tag.
   *
   * @param complete whether every entry of the partition is known to be in the index; a reliable
   *     cache's index cannot be evicted
   */
  public record Page(List<Key> keys, boolean complete) {}

  /** How many keys a server had evicted. While this stays equal, it has lost no index. */
  public record Evictions(Session session, String count) {}

  private final Store store;

  public TagIndex(Store store) {
    this.store = store;
  }

  /**
   * Voids the partition's loads in flight that would carry the tag, then lists its keys that do.
   */
  public Flux<Page> invalidate(int partition, byte[] tag) {
    return Pages.from(
        step(partition, 'F', tag, Draft.NOTHING),
        last ->
            last.keys.size() < PAGE ? null : step(partition, 'N', tag, last.keys.get(PAGE - 1).id));
  }

  /**
   * Runs a check that leaves no entry outside the index, and marks the indexes that lasted through
   * it.
   */
  public Mono<Void> complete(Mono<Void> check) {
    return markAll('U').then(check).then(markAll('V'));
  }

  /** Returns the key of an {@code e} member, or null if it stands for an invalidation. */
  static @Nullable Key keyOfExpiryMember(byte[] member) {
    byte[] id = Arrays.copyOfRange(member, 7, member.length);
    return id.length > 0 && id[0] == (byte) 0xFF ? null : new Key(id);
  }

  private Mono<Void> markAll(char mark) {
    return store
        .router
        .partitions()
        .flatMap(partition -> step(partition, mark, Draft.NOTHING, Draft.NOTHING))
        .then();
  }

  private Mono<Page> step(int partition, char action, byte[] tag, byte[] after) {
    return store
        .router
        .call(
            partition,
            false,
            session ->
                store
                    .script(Scripts.TAGGED, partition, new byte[] {(byte) action}, session)
                    .add(tag)
                    .add(after)
                    .add(PAGE))
        .map(Router.Answer::reply)
        .map(
            reply ->
                new Page(
                    IntStream.range(1, reply.size())
                        .mapToObj(i -> new Key(reply.bytes(i)))
                        .toList(),
                    store.reliable || reply.number(0) == 1));
  }

  /**
   * Emits the counts of the primaries that may evict. One that will not tell always seems to have.
   */
  public Mono<Set<Evictions>> evictions() {
    Router router = store.router;
    return router
        .primaries()
        .flatMap(
            node ->
                router
                    .call(node, false, session -> Command.of("TIME"))
                    .filter(time -> time.session().mayEvict())
                    .flatMap(
                        time ->
                            router
                                .call(node, false, session -> Command.of("INFO", "stats"))
                                .map(info -> info.reply().infoField("evicted_keys"))
                                .onErrorComplete(RedisSetupException.class)
                                .filter(count -> !count.isEmpty())
                                .defaultIfEmpty(time.reply().text(0) + "." + time.reply().text(1))
                                .map(count -> new Evictions(time.session(), count))))
        .collect(Collectors.toSet());
  }
}
