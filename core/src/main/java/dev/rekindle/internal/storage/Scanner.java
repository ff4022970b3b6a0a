package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.support.Pages;
import dev.rekindle.internal.transport.Command;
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

  private final ScriptEnvelope envelope;
  private final Router router;

  public Scanner(ScriptEnvelope envelope) {
    this.envelope = envelope;
    this.router = envelope.router;
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Member(byte[] name, long score) {}

  /** A page of a tier's sorted set. */
  record Listed(int partition, String set, List<Key> keys) {}

  /**
   * Lists every entry key that exists throughout, some perhaps twice. A Cluster is scanned twice: a
   * key that moved from a primary not yet scanned to one already scanned is found the second time.
   */
  public Flux<List<Key>> entries() {
    return router.isCluster().flatMapMany(_ -> entries(envelope.keyspace.place()));
  }

  Flux<List<Key>> entries(Place place) {
    return router
        .isCluster()
        .flatMapMany(cluster -> matching(place.entryPattern()).repeat(cluster ? 1 : 0))
        .map(page -> page.stream().map(place::keyOf).filter(Objects::nonNull).toList());
  }

  /** Lists a sorted set in any slot. */
  Flux<List<Member>> members(String set) {
    return pages((cursor, _) ->
            router.call(set.getBytes(UTF_8), _ -> Command.of("ZSCAN", set, cursor, "COUNT", PAGE)))
        .map(page ->
            IntStream.range(0, page.size() / 2)
                .mapToObj(i ->
                    new Member(
                        page.bytes(1 + 2 * i), (long) Double.parseDouble(page.text(2 + 2 * i))))
                .toList());
  }

  /** Lists the members of all tiers' sorted sets, those of former tier tables included. */
  Flux<Listed> indexed() {
    return router
        .isCluster()
        .flatMapMany(_ -> matching(envelope.keyspace.place().ownPattern(ScriptEnvelope.TIER)))
        .concatMapIterable(page -> page, 1)
        .map(set -> new String(set, UTF_8))
        .concatMap(
            set ->
                envelope
                    .partitions()
                    .filter(partition ->
                        set.startsWith(
                            envelope.keyspace.place().ownKey(partition, ScriptEnvelope.TIER)))
                    .concatMap(partition -> membersOf(partition, set), 0),
            0);
  }

  /** Lists the keys that the tag index has records of. */
  Flux<List<Key>> tagged() {
    return envelope
        .partitions()
        .filter(_ -> envelope.tagged)
        .concatMap(
            partition -> members(envelope.keyspace.place().ownKey(partition, ScriptEnvelope.TAGS)),
            0)
        .map(page ->
            page.stream()
                .map(Member::name)
                .filter(member -> member[0] == 'e')
                .map(TagIndex::keyOfExpiryMember)
                .filter(Objects::nonNull)
                .toList());
  }

  Flux<List<byte[]>> matching(String pattern) {
    return router
        .primaries()
        .concatMap(
            primary ->
                pages((cursor, previous) ->
                    router.call(
                        primary,
                        false,
                        session -> {
                          if (previous != null && !previous.equals(session)) {
                            throw new RedisUnavailableException(
                                "The connection to Redis was lost during a scan", null);
                          }
                          return Command.of("SCAN", cursor, "MATCH", pattern, "COUNT", PAGE);
                        })),
            0)
        .map(page -> IntStream.range(1, page.size()).mapToObj(page::bytes).toList());
  }

  private Flux<Listed> membersOf(int partition, String set) {
    return members(set)
        .map(page ->
            new Listed(partition, set, page.stream().map(member -> new Key(member.name)).toList()));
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
        .flatMap(primary -> router.call(primary, true, session -> Command.of("TIME")))
        .then();
  }
}
