package dev.rekindle.internal.storage;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.policy.TierBand;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Node;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import dev.rekindle.internal.transport.Session;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lists a cache's keys page by page, as fast as pages are requested. Thread-safe. */
public final class Scanner {
  private static final String PAGE = "1000";

  private final Store store;
  private final Router router;

  public Scanner(Store store) {
    this.store = store;
    this.router = store.router;
  }

  /**
   * Lists every entry key that exists throughout, some perhaps twice, unless its slot is moving.
   */
  public Flux<List<Key>> entries() {
    return router.primaries().concatMap(this::entriesOn, 0);
  }

  /**
   * Lists the entry keys, and on a Cluster once more: a key that moved from a node not yet scanned
   * to one already scanned is found the second time.
   */
  public Flux<List<Key>> entriesEvenIfMoving() {
    return router.isCluster().flatMapMany(cluster -> entries().repeat(cluster ? 1 : 0));
  }

  private Flux<List<Key>> entriesOn(Node node) {
    return pages(
            (cursor, previous) ->
                router.call(
                    node,
                    false,
                    session -> {
                      if (previous != null && !previous.equals(session)) {
                        throw new RedisUnavailableException(
                            "The connection to Redis was lost during a scan", null);
                      }
                      return Command.of(
                          "SCAN", cursor, "MATCH", store.keyspace.entryPattern(), "COUNT", PAGE);
                    }))
        .map(
            page ->
                IntStream.range(1, page.size())
                    .mapToObj(page::bytes)
                    .map(store.keyspace::keyOf)
                    .filter(Objects::nonNull)
                    .toList());
  }

  /** Lists the keys that the tiers' sorted sets name. */
  public Flux<List<Key>> indexed() {
    return router
        .partitions()
        .concatMap(
            partition ->
                Flux.fromIterable(store.tiers).concatMap(tier -> membersOf(partition, tier), 0),
            0);
  }

  private Flux<List<Key>> membersOf(int partition, TierBand tier) {
    return pages(
            (cursor, previous) ->
                router.call(
                    partition,
                    false,
                    session ->
                        Command.of(
                            "ZSCAN",
                            store.keyspace.ownKey(partition, Store.tierName(tier)),
                            cursor,
                            "COUNT",
                            PAGE)))
        .map(
            page ->
                IntStream.range(0, page.size() / 2)
                    .mapToObj(i -> new Key(page.bytes(1 + 2 * i)))
                    .toList());
  }

  private static Flux<Reply> pages(
      BiFunction<String, @Nullable Session, Mono<Router.Answer>> page) {
    return Pages.from(
            page.apply("0", null),
            last ->
                last.reply().text(0).equals("0")
                    ? null
                    : page.apply(last.reply().text(0), last.session()))
        .map(Router.Answer::reply);
  }

  /** Completes once every push for the changes so far has been heard. */
  public Mono<Void> awaitPushes() {
    return router
        .primaries()
        .flatMap(node -> router.call(node, true, session -> Command.of("TIME")))
        .then();
  }
}
